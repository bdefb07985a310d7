#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "http/client.h"

namespace herdmask::cvat {

/// CVAT's REST API. A refusal is an InputError, and a server that fails or is out of reach another
/// Error. It waits out 429s. Any thread may use it.
class Api {
 public:
  /// Signs in by CVAT_ACCESS_TOKEN, or by CVAT_USERNAME and CVAT_PASSWORD.
  explicit Api(http::Url url);

  /// Reads are tried again if the connection drops.
  [[nodiscard]] Json get(std::string_view path) const;
  [[nodiscard]] std::string get_bytes(std::string_view path) const;
  /// The results on every page of a list, whose path has a query already.
  [[nodiscard]] std::vector<Json> list(std::string_view path) const;

  /// A write is never sent twice, as one whose reply is lost may have been carried out.
  void patch(std::string_view path, const Json& body) const;

 private:
  [[nodiscard]] std::string send(std::string_view method, std::string_view path,
                                 std::string_view body) const;

  http::Url url_;
  std::string authorization_;
};

}  // namespace herdmask::cvat
