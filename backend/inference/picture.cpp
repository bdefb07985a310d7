#include "inference/picture.h"

#include "formats/text.h"

namespace herdmask {
namespace {

Image decode_base64(std::string_view text) {
  if (text.starts_with("data:")) text.remove_prefix(text.find(',') + 1);
  return decode_image(from_base64(text, "The image"));
}

}  // namespace

Picture picture_from_base64(const http::JsonView& text) {
  if (!text.is_string()) text.expected("an image in base64");
  const auto decode = [text] {
    const std::string_view quoted = text.text();
    if (quoted.contains('\\')) return decode_base64(text.string());
    return decode_base64(quoted.substr(1, quoted.size() - 2));
  };
  return {ContentKey::of(text.text()), decode};
}

Picture picture_from_data_address(std::shared_ptr<const std::string> address) {
  const ContentKey key = ContentKey::of(*address);
  return {key, [address = std::move(address)] { return decode_base64(*address); }};
}

}  // namespace herdmask
