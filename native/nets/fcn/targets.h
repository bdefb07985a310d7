#pragma once

#include <cstdint>
#include <span>

#include <opencv2/core.hpp>

#include "kernels/tensor.h"

namespace herdmask::fcn {

/// The stride of the ids that targets are made from.
inline constexpr int id_pixels = 4;

/// What the head should predict, each [batch, channels, height, width].
struct Targets {
  Tensor foreground;  ///< The share of each cell that is animal, then the share that counts.
  /// For each token: the core and its weight, the eight reaches and their weight, and the class.
  Tensor tokens;

  /// `ids` holds 0 for background, 255 for what is ignored, and otherwise an animal's number from
  /// 1. `classes` goes by that number less one, and may be empty.
  static Targets of(const cv::Mat1b& ids, std::span<const int> classes,
                    std::int64_t foreground_stride);
};

}  // namespace herdmask::fcn
