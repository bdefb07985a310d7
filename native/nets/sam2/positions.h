#pragma once

#include <cstdint>

#include "nets/sam2/features.h"

/// The fixed position encodings of the memory networks, a row for each token of a region.
namespace herdmask::sam2 {

/// Sines and cosines of the token's place as a share of the grid: `channels` / 2 for each axis.
Tensor sine_positions(const Region& region, std::int64_t channels, at::Device device);

/// The table that Chain::rotate takes, for one head of `depth`.
Tensor rotary_positions(const Region& region, std::int64_t depth, at::Device device);

/// 10000^(-i / count) for each i below count.
Tensor frequencies(std::int64_t count, at::Device device);

}  // namespace herdmask::sam2
