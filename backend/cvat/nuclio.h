#pragma once

#include <string_view>

#include "formats/json.h"
#include "http/message.h"
#include "http/url.h"

namespace herdmask::cvat {

/// A real nuclio dashboard behind us. CVAT knows only one, so we pass on the calls for its
/// functions. Descriptors are cut down to what CVAT reads, as the rest holds code and secrets.
class Nuclio {
 public:
  explicit Nuclio(http::Url url) : url_(std::move(url)) {}

  /// Names and descriptors; none if nuclio does not answer promptly.
  [[nodiscard]] Json list(const http::Request& request) const;
  [[nodiscard]] http::Response describe(const http::Request& request, std::string_view name) const;
  [[nodiscard]] http::Response invoke(const http::Request& request) const;

 private:
  http::Url url_;
};

}  // namespace herdmask::cvat
