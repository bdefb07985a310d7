#pragma once

#include <span>

#include "geometry/mask.h"

namespace herdmask {

/// The pixels of `mask` that are not in `other`.
inline Mask without(const Mask& mask, const Mask& other) {
  if (overlap(mask, other) == 0) return mask;
  return {mask.image_size(), mask.pixels() & ~other.crop(mask.box()), mask.box().tl()};
}

inline Mask without(Mask mask, std::span<const Mask> others) {
  for (const Mask& other : others) mask = without(mask, other);
  return mask;
}

/// The pixels of either mask.
inline Mask united(const Mask& a, const Mask& b) {
  if (b.empty()) return a;
  if (a.empty()) return b;
  const cv::Rect box = a.box() | b.box();
  return {a.image_size(), a.crop(box) | b.crop(box), box.tl()};
}

}  // namespace herdmask
