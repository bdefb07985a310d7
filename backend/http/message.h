#pragma once

#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "common/error.h"

namespace herdmask::http {

/// Names are in lower case.
using Headers = std::map<std::string, std::string, std::less<>>;

/// Empty if the header is absent.
std::string_view header(const Headers& headers, std::string_view name);

struct Request {
  std::string method;
  std::string path;  ///< Without the query.
  Headers headers;
  std::string body;
  int port = 0;  ///< The port that the request came in on.
};

struct Response {
  int status = 200;
  std::string reason;  ///< The status's usual phrase if empty.
  Headers headers;
  std::string body;
};

/// A failure that has an HTTP status of its own.
class StatusError : public Error {
 public:
  template <class... Values>
  StatusError(int status, fmt::format_string<Values...> text, Values&&... values)
      : Error(text, std::forward<Values>(values)...), status_(status) {}

  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

Response json_response(std::string json);

/// The cause goes in the reason phrase as well as the body, which CVAT and Label Studio drop.
Response error_response(const std::exception& error);

/// Short, and printable ASCII only, so that others' text cannot forge a header or a log line.
std::string printable(std::string_view text);

}  // namespace herdmask::http
