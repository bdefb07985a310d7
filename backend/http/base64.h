#pragma once

#include <string>
#include <string_view>

namespace herdmask::http {

std::string to_base64(std::string_view bytes);
/// In the alphabet for URLs, padded.
std::string to_url_base64(std::string_view bytes);

}  // namespace herdmask::http
