#pragma once

#include <cstdint>

#include "nets/sam2/features.h"

/// The fixed position encodings of the memory networks, a row for each token.
namespace herdmask::sam2 {

/// Where a rectangle of tokens lies on the current frame's grid. A memory made from another view
/// of the frame may lie between the grid's tokens, at another spacing.
struct Places {
  struct Axis {
    float first = 0;
    float step = 1;
    std::int64_t count = 1;
    std::int64_t grid = 1;
  };
  Axis across;
  Axis down;

  static Places of(const Region& region);
};

/// Sines and cosines of each place as a share of the grid: `channels` / 2 for each axis.
Tensor sine_positions(const Places& places, std::int64_t channels, at::Device device);

/// The table that Chain::rotate takes, for one head of `depth`.
Tensor rotary_positions(const Places& places, std::int64_t depth, at::Device device);

/// 10000^(-i / count) for each i below count.
Tensor frequencies(std::int64_t count, at::Device device);

}  // namespace herdmask::sam2
