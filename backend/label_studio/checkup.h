#pragma once

#include <optional>
#include <string>

#include "http/checkup.h"
#include "http/url.h"

namespace herdmask::label_studio {

/// Checks the connection, the token, and the backend and labelling config of one project, or else
/// of each that has a backend. It only reads.
void check_up(const http::Checkup& checkup, const http::Url& url, const std::string& token,
              std::optional<int> project);

}  // namespace herdmask::label_studio
