#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/tensor.h"

namespace herdmask::sam2 {

/// A rectangle of tokens inside a grid of them. Position encodings are those of the whole grid.
struct Region {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t grid_width = 0;
  std::int64_t grid_height = 0;

  [[nodiscard]] std::int64_t tokens() const { return width * height; }
  /// The region's part of a [grid_height, grid_width, channels] map, a row for each token.
  [[nodiscard]] Tensor rows_of(const Tensor& map) const {
    return map.narrow(0, y, height).narrow(1, x, width).flatten(0, 1);
  }
};

/// The encoder's maps of one image, each [tokens down, tokens across, channels].
///
/// The finer maps keep each token's pixels in its channels, in quad order: its four quarters row
/// by row, and within each its quarters again. Pooling, upscaling and small windows then all act
/// on consecutive values. to_raster() undoes this.
struct Features {
  Tensor coarse;  ///< Stride 16: 256 channels.
  Tensor middle;  ///< Stride 8: 4 pixels of 64.
  Tensor fine;    ///< Stride 4: 16 pixels of 32.

  [[nodiscard]] Region whole() const {
    return {0, 0, coarse.size(1), coarse.size(0), coarse.size(1), coarse.size(0)};
  }
  [[nodiscard]] std::size_t bytes() const {
    return coarse.nbytes() + middle.nbytes() + fine.nbytes();
  }
};

/// [h, w, 4 * c] in quad order as [2 * h, 2 * w, c], done `levels` times.
inline Tensor to_raster(Tensor map, int levels) {
  for (int level = 0; level < levels; ++level) {
    const std::int64_t height = map.size(0);
    const std::int64_t width = map.size(1);
    map = map.reshape({height, width, 2, -1}).transpose(1, 2).reshape({2 * height, 2 * width, -1});
  }
  return map;
}

/// The inverse of to_raster().
inline Tensor to_quads(Tensor map, int levels) {
  for (int level = 0; level < levels; ++level) {
    const std::int64_t height = map.size(0) / 2;
    const std::int64_t width = map.size(1) / 2;
    map = map.reshape({height, 2, width, -1}).transpose(1, 2).reshape({height, width, -1});
  }
  return map;
}

}  // namespace herdmask::sam2
