#pragma once

#include <string>
#include <string_view>

namespace herdmask::http {

/// An absolute http or https address, with dot segments resolved. It is parsed by the library that
/// will connect to it, so the host that we check is the host that is reached.
class Url {
 public:
  /// Throws InputError for anything else.
  explicit Url(std::string_view text);

  /// A reference taken from this address, as a browser takes a link.
  [[nodiscard]] Url resolve(std::string_view reference) const;
  /// `path`, which starts with a slash and may have a query, beneath this address's own path.
  [[nodiscard]] Url below(std::string_view path) const;

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Scheme, host and port, all three always, in lower case.
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] const std::string& host() const { return host_; }
  /// Without a final slash, so empty at the top.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The path and the query.
  [[nodiscard]] const std::string& target() const { return target_; }
  /// For messages: without the user, password and query, which may hold secrets.
  [[nodiscard]] std::string shown() const { return origin_ + path_; }

 private:
  Url(std::string_view base, std::string_view reference);

  std::string text_;
  std::string origin_;
  std::string host_;
  std::string path_;
  std::string target_;
};

/// False for loopback, private, link-local, multicast and reserved addresses, also when they are
/// wrapped in IPv6, and for text that is no IP address.
bool is_public_address(const std::string& address);

}  // namespace herdmask::http
