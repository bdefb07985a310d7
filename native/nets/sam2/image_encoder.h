#pragma once

#include <vector>

#include "nets/sam2/config.h"
#include "nets/sam2/features.h"
#include "nets/sam2/hiera_block.h"

namespace herdmask::sam2 {

/// Hiera and its neck.
///
/// Up to the first block of the third stage, no attention crosses the edge of a 32-pixel tile.
/// Those blocks hold most of the activations, so they run a few tiles at a time, inside the cache.
class ImageEncoder {
 public:
  ImageEncoder(const Runtime& runtime, const Weights& weights, const Config& config);

  /// `rgb` is uint8 [height, width, 3], both multiples of tile_pixels.
  Features operator()(const Tensor& rgb) const;

 private:
  /// Fills in the finer maps, and returns the third stage's tokens, four to a tile.
  [[nodiscard]] Tensor encode_tiles(const Tensor& rgb, Features& features) const;
  [[nodiscard]] Tensor encode_across_tiles(Tensor tokens, std::int64_t down,
                                           std::int64_t across) const;

  Runtime runtime_;
  Config config_;
  Chain embed_patches_;
  Tensor background_positions_;  ///< [side, side, channels], stretched over the input.
  Tensor tile_positions_;        ///< [64, channels], in quad order.
  std::vector<HieraBlock> blocks_;
  std::array<Chain, 4> neck_;  ///< By stage.
};

}  // namespace herdmask::sam2
