#include "http/base64.h"

#include <simdutf.h>

#include "common/error.h"

namespace herdmask::http {
namespace {

std::string encode(std::string_view bytes, simdutf::base64_options options) {
  std::string text(simdutf::base64_length_from_binary(bytes.size(), options), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data(), options);
  return text;
}

}  // namespace

std::string from_base64(std::string_view text, std::string_view name) {
  std::string bytes(simdutf::maximal_binary_length_from_base64(text.data(), text.size()), '\0');
  const simdutf::result result = simdutf::base64_to_binary(text.data(), text.size(), bytes.data(),
                                                           simdutf::base64_default_or_url);
  if (result.error != simdutf::SUCCESS) throw InputError("{} is not valid base64", name);
  bytes.resize(result.count);
  return bytes;
}

std::string to_base64(std::string_view bytes) { return encode(bytes, simdutf::base64_default); }

std::string to_url_base64(std::string_view bytes) {
  return encode(bytes, simdutf::base64_url_with_padding);
}

}  // namespace herdmask::http
