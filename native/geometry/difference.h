#pragma once

#include "geometry/mask.h"

namespace herdmask {

/// The pixels of `mask` that are not in `other`.
inline Mask without(const Mask& mask, const Mask& other) {
  if (overlap(mask, other) == 0) return mask;
  return {mask.image_size(), mask.pixels() & ~other.crop(mask.box()), mask.box().tl()};
}

}  // namespace herdmask
