#include "http/base64.h"

#include <simdutf.h>

namespace herdmask::http {
namespace {

std::string encode(std::string_view bytes, simdutf::base64_options options) {
  std::string text(simdutf::base64_length_from_binary(bytes.size(), options), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data(), options);
  return text;
}

}  // namespace

std::string to_base64(std::string_view bytes) { return encode(bytes, simdutf::base64_default); }

std::string to_url_base64(std::string_view bytes) {
  return encode(bytes, simdutf::base64_url_with_padding);
}

}  // namespace herdmask::http
