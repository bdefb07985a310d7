#include "nets/sam2/positions.h"

#include <numbers>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/stack.h>

namespace herdmask::sam2 {
namespace {

Tensor count_to(std::int64_t count, at::Device device) {
  return at::arange(count, at::device(device).dtype(at::kFloat));
}

Tensor coordinates(const Places::Axis& axis, at::Device device) {
  return count_to(axis.count, device) * axis.step + axis.first;
}

/// Values for each column or each line, repeated for all of its tokens.
Tensor by_column(const Tensor& values, const Places& places) {
  return values.unsqueeze(0).expand({places.down.count, -1, -1});
}
Tensor by_line(const Tensor& values, const Places& places) {
  return values.unsqueeze(1).expand({-1, places.across.count, -1});
}

}  // namespace

Places Places::of(const Region& region) {
  return {{static_cast<float>(region.x), 1, region.width, region.grid_width},
          {static_cast<float>(region.y), 1, region.height, region.grid_height}};
}

Tensor frequencies(std::int64_t count, at::Device device) {
  return at::pow(10000, count_to(count, device) / -count);
}

Tensor sine_positions(const Places& places, std::int64_t channels, at::Device device) {
  const auto along = [&](const Places::Axis& axis) {
    const Tensor angles = ((coordinates(axis, device) + 1) * (2 * std::numbers::pi / axis.grid))
                              .outer(frequencies(channels / 4, device));
    return at::stack({angles.sin(), angles.cos()}, 2).flatten(1);
  };
  return at::cat({by_line(along(places.down), places), by_column(along(places.across), places)}, 2)
      .flatten(0, 1);
}

Tensor rotary_positions(const Places& places, std::int64_t depth, at::Device device) {
  const Tensor rates = frequencies(depth / 4, device);
  const Tensor x = coordinates(places.across, device).outer(rates);
  const Tensor y = coordinates(places.down, device).outer(rates);
  return at::cat({by_column(x.cos(), places), by_line(y.cos(), places), by_column(x.sin(), places),
                  by_line(y.sin(), places)},
                 2)
      .flatten(0, 1);
}

}  // namespace herdmask::sam2
