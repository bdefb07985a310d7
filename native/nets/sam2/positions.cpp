#include "nets/sam2/positions.h"

#include <numbers>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/stack.h>

namespace herdmask::sam2 {
namespace {

Tensor count_from(std::int64_t first, std::int64_t count, at::Device device) {
  return at::arange(first, first + count, at::device(device).dtype(at::kFloat));
}

/// Values for each column or each line of the region, repeated for all of its tokens.
Tensor by_column(const Tensor& values, const Region& region) {
  return values.unsqueeze(0).expand({region.height, -1, -1});
}
Tensor by_line(const Tensor& values, const Region& region) {
  return values.unsqueeze(1).expand({-1, region.width, -1});
}

}  // namespace

Tensor frequencies(std::int64_t count, at::Device device) {
  return at::pow(10000, count_from(0, count, device) / -count);
}

Tensor sine_positions(const Region& region, std::int64_t channels, at::Device device) {
  const auto along = [&](std::int64_t first, std::int64_t count, std::int64_t grid) {
    const Tensor angles = (count_from(first + 1, count, device) * (2 * std::numbers::pi / grid))
                              .outer(frequencies(channels / 4, device));
    return at::stack({angles.sin(), angles.cos()}, 2).flatten(1);
  };
  return at::cat({by_line(along(region.y, region.height, region.grid_height), region),
                  by_column(along(region.x, region.width, region.grid_width), region)},
                 2)
      .flatten(0, 1);
}

Tensor rotary_positions(const Region& region, std::int64_t depth, at::Device device) {
  const Tensor rates = frequencies(depth / 4, device);
  const Tensor x = count_from(region.x, region.width, device).outer(rates);
  const Tensor y = count_from(region.y, region.height, device).outer(rates);
  return at::cat({by_column(x.cos(), region), by_line(y.cos(), region), by_column(x.sin(), region),
                  by_line(y.sin(), region)},
                 2)
      .flatten(0, 1);
}

}  // namespace herdmask::sam2
