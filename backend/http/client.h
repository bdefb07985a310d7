#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "common/limits.h"
#include "http/message.h"
#include "http/url.h"

namespace herdmask::http {

struct Call {
  std::string method = "GET";
  Url url;
  Headers headers;
  /// Sent as JSON.
  std::string_view body;
  /// The Authorization header. It never follows a redirect to another origin.
  std::string authorization;
  /// Whether an address may lie on a private network. It is asked at every redirect, and if it
  /// says no, each IP address is checked as the connection is made. Unless it is set, only the
  /// origin of `url` is trusted, so set it whenever `url` came in a request.
  std::function<bool(const Url&)> trusted;
  /// For everything, redirects included.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  std::size_t most_bytes = limits::request_bytes;
  /// Takes the body of a successful reply piece by piece, in place of Response::body.
  std::function<void(std::string_view)> sink;
  /// Called about once a second. What it throws ends the call.
  std::function<void()> heartbeat;
};

/// Returns the reply, whatever its status. A GET follows redirects, and is resumed if cut short.
/// Throws a 502 or 504 if no whole reply comes, a 403 for an address that is not allowed, and
/// LimitError past `most_bytes`.
Response send(const Call& call);

}  // namespace herdmask::http
