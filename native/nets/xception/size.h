#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace herdmask::xception {

/// The defaults are the 65-layer network of DeepLabv3+.
struct Size {
  double width = 1;  ///< Multiplies every layer's channels.
  int depth = 16;    ///< Blocks in the middle flow.

  /// What a layer of `channels` at full width has at this one: a multiple of 8.
  [[nodiscard]] std::int64_t scaled(std::int64_t channels) const {
    return 8 * std::max<std::int64_t>(1, std::lround(channels * width / 8));
  }
};

}  // namespace herdmask::xception
