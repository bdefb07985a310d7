#pragma once

#include <string>
#include <vector>

#include "http/message.h"

namespace herdmask::annotator {

/// Who may use the page, which reads and writes a person's files.
struct Guard {
  /// The address or name that the server listens on.
  std::string host = "127.0.0.1";
  /// Other names by which browsers may reach it.
  std::vector<std::string> names;
  std::string password;

  [[nodiscard]] bool listens_on_loopback() const;

  /// Throws a 403 for an unknown Host name or another site's request, and a 401 or 403 unless a
  /// password that is needed is given. With `linkable`, a link on another site may lead here.
  void check(const http::Request& request, bool linkable) const;
};

}  // namespace herdmask::annotator
