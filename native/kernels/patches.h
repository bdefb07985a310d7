#pragma once

#include <cstdint>

#include "kernels/tensor.h"

namespace herdmask {

/// The first half of a convolution, whose second is a linear layer: a row for each square of
/// `side` pixels in a contiguous [height, width, channels] image. `corners` holds each square's
/// top-left pixel as y * width + x (int64, on the processor).
Tensor patches(const Tensor& image, const Tensor& corners, std::int64_t side);

/// A convolution's [out, channels, side, side] weight as that linear layer's.
inline Tensor patch_weight(const Tensor& weight) { return weight.permute({0, 2, 3, 1}).flatten(1); }

}  // namespace herdmask
