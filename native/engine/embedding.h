#pragma once

#include <optional>

#include "common/content_key.h"
#include "engine/encoding.h"

namespace herdmask {

struct Embedding {
  ContentKey key;
  cv::Size image_size;
  /// A copy of the image for the small networks to look at, reduced if it is very large.
  Image picture;
  /// Absent if the model has no SAM in it.
  std::optional<Encoding> encoding;

  [[nodiscard]] std::size_t bytes() const {
    return picture.total() * 3 + (encoding ? encoding->features.bytes() : 0);
  }
};

/// Names a continuous image by its pixels.
ContentKey key_of(const Image& image);

/// The whole image at the size that clicks are answered at.
Encoding encode_whole(const Networks& networks, const Image& image);

}  // namespace herdmask
