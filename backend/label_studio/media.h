#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/client.h"
#include "label_studio/api.h"

namespace herdmask::label_studio {

/// What the operator lets us reach, besides Label Studio itself and the public internet.
struct Reach {
  /// The address that browsers use for Label Studio, if it is not the one that we use.
  std::optional<http::Url> public_url;
  /// Hosts on private networks that tasks may name: `host` or `host:port`.
  std::vector<std::string> allowed_hosts;
};

/// A task's image or video, somewhere that we may fetch it from. Any member of a project writes
/// task data, so this is where the rules on addresses and on the token are kept.
class Media {
 public:
  /// `api` is null if no Label Studio is configured. Throws InputError if the address is of a kind
  /// that is not fetched, such as a path on this machine.
  Media(std::string_view address, int task_id, std::shared_ptr<Api> api, Reach reach);

  /// The project's Basic credentials for protected media, which only allowed hosts are sent.
  void set_login(std::string_view user, std::string_view password);

  /// Names the media for as long as its content does not change.
  [[nodiscard]] const std::string& name() const { return urls_.front().text(); }
  /// True of uploads, which Label Studio names at random and never rewrites.
  [[nodiscard]] bool never_changes() const { return never_changes_; }

  struct Download {
    /// The version that the caller has, if any.
    std::string etag;
    std::function<void(std::string_view)> sink;
    std::chrono::milliseconds timeout = std::chrono::seconds(60);
    std::size_t most_bytes = limits::request_bytes;
    std::function<void()> heartbeat;
  };

  /// Returns the ETag of what it fetched, which may be empty, or nothing if the caller's version
  /// is still current.
  std::optional<std::string> fetch(const Download& download) const;

 private:
  [[nodiscard]] const http::Url& base() const;
  [[nodiscard]] std::optional<std::string> within_label_studio(std::string_view address) const;
  [[nodiscard]] bool allowed(const http::Url& url) const;
  [[nodiscard]] bool needs_token(const http::Url& url) const;

  std::shared_ptr<Api> api_;
  Reach reach_;
  std::vector<http::Url> urls_;  ///< Tried in turn.
  std::string login_;
  bool never_changes_ = false;
};

}  // namespace herdmask::label_studio
