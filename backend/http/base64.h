#pragma once

#include <string>
#include <string_view>

namespace herdmask::http {

/// Takes either alphabet, with or without padding and line breaks. Throws InputError for the rest,
/// calling the text `name`.
std::string from_base64(std::string_view text, std::string_view name);

std::string to_base64(std::string_view bytes);
/// In the alphabet for URLs, padded.
std::string to_url_base64(std::string_view bytes);

}  // namespace herdmask::http
