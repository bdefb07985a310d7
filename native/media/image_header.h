#pragma once

#include <cstdint>
#include <string_view>

namespace herdmask {

/// What an image file says of itself. OpenCV cannot tell without decoding the pixels as well.
struct ImageHeader {
  std::string_view kind;  ///< JPEG, PNG and so on.
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// The EXIF turn, from 1 to 8, that is still to be made after decoding.
  int orientation = 1;
  /// A part claims more bytes than the file has. Decoders would first allocate that much.
  bool overruns = false;
};

/// Throws InputError if the bytes are no image of a known kind, or end within the header.
ImageHeader parse_image_header(std::string_view bytes);

}  // namespace herdmask
