#include "media/image_check.h"

#include "media/image.h"
#include "media/image_header.h"

namespace herdmask {

cv::Size check_image(std::string_view bytes) {
  const std::string_view kind = parse_image_header(bytes).kind;
  const bool ends_oddly = (kind == "JPEG" && !bytes.ends_with("\xFF\xD9")) ||
                          (kind == "PNG" && !bytes.ends_with("IEND\xAE\x42\x60\x82"));
  return ends_oddly ? decode_image(bytes).size() : decode_image_size(bytes);
}

}  // namespace herdmask
