#include "kernels/patches.h"

#include <algorithm>

#include <ATen/Parallel.h>

namespace herdmask {

Tensor patches(const Tensor& image, const Tensor& corners, std::int64_t side) {
  const std::int64_t count = corners.numel();
  const std::int64_t channels = image.size(2);
  const std::int64_t line = image.size(1) * channels;
  const std::int64_t run = side * channels;
  if (!image.is_cpu()) {
    const std::int64_t places = (image.numel() - (side - 1) * line - run) / channels + 1;
    return image.as_strided({places, side, run}, {channels, line, 1})
        .index_select(0, corners.flatten().to(image.device()))
        .flatten(1);
  }
  // LibTorch's strided copy takes several times as long over runs this short.
  Tensor rows = image.new_empty({count, side * run});
  const float* pixels = image.const_data_ptr<float>();
  const std::int64_t* corner = corners.const_data_ptr<std::int64_t>();
  float* out = rows.data_ptr<float>();
  at::parallel_for(0, count, 1024, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      for (std::int64_t y = 0; y < side; ++y) {
        std::copy_n(pixels + corner[i] * channels + y * line, run, out + (i * side + y) * run);
      }
    }
  });
  return rows;
}

}  // namespace herdmask
