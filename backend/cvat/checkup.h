#pragma once

#include "http/checkup.h"
#include "http/url.h"

namespace herdmask::cvat {

/// Checks the connection, the token, and that CVAT sees our functions. It only reads.
void check_up(const http::Checkup& checkup, const http::Url& url);

}  // namespace herdmask::cvat
