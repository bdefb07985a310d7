#pragma once

#include <string_view>

#include "http/message.h"

namespace herdmask::http {

/// Whether the request has this password in Basic authentication, with any user name.
bool gives_password(const Request& request, std::string_view password);

}  // namespace herdmask::http
