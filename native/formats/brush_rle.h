#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/mask.h"

namespace herdmask {

/// The `rle` of a Label Studio brush region, byte for byte as its SDK writes it.
std::vector<std::uint8_t> to_brush_rle(const Mask& mask);

/// Strokes have soft edges and may be faint, so a pixel counts if it is over half as opaque as the
/// most opaque one. Throws InputError if the stream is damaged or is of another image size.
Mask from_brush_rle(std::span<const std::uint8_t> bytes, cv::Size image_size);

}  // namespace herdmask
