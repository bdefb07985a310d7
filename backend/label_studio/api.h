#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "http/client.h"

namespace herdmask::label_studio {

/// The Label Studio that the operator named, and the one place that its token is sent from.
/// Any thread may use it.
class Api {
 public:
  /// Takes a legacy token, a personal access token or an access token, or none.
  Api(http::Url url, std::string token);

  [[nodiscard]] const http::Url& url() const { return url_; }
  [[nodiscard]] bool has_token() const { return !token_.empty(); }

  /// Sends the call, with the token if it goes to this Label Studio.
  http::Response send(http::Call call);
  /// The body of the reply to a call of its API. Throws a 502 unless that succeeds.
  std::string request(std::string method, const std::string& path, std::string_view body = {});

 private:
  std::string authorization(bool renew);

  http::Url url_;
  std::string token_;
  std::string kind_;  ///< A JWT's token_type; empty for a legacy token.
  std::mutex mutex_;
  std::string access_token_;
  std::chrono::steady_clock::time_point renew_at_;
};

/// Throws a 502 that says what a reply other than success means.
void require_success(const http::Response& response, const http::Url& url);

/// Safe as a value in a query. Escapes that it has already are kept.
std::string query_escaped(std::string_view text);

/// From LABEL_STUDIO_API_KEY or its older name; empty if neither is set.
std::string token_from_environment();

}  // namespace herdmask::label_studio
