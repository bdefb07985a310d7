#include "nets/sam2/prompt_encoder.h"

#include <numbers>

#include <ATen/ops/arange.h>
#include <ATen/ops/block_diag.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "kernels/patches.h"

namespace herdmask::sam2 {

PromptEncoder::PromptEncoder(const Runtime& runtime, const Weights& weights)
    : device_(runtime.device), embed_mask_(runtime.careful()) {
  const Weights own = weights / "prompt_encoder";
  rates_ = own["shared_embedding.positional_embedding"] * (2 * std::numbers::pi);
  kinds_ = at::cat({own["point_embed.weight"], own["not_a_point_embed.weight"]});
  no_mask_ = own["no_mask_embed.weight"].to(device_);

  // Two 2x2 convolutions of stride 2, which in quad order are linear layers. The first is too
  // narrow to run well alone, so one layer does all four of a token's quarters.
  constexpr float epsilon = 1e-6F;
  const Weights mask = own / "mask_embed";
  const Affine first = mask.layer("conv1");
  const Affine second = mask.layer("conv2");
  embed_mask_
      .linear({at::block_diag(std::vector(4, patch_weight(first.weight))), first.bias.repeat(4)})
      .norm(mask.layer("layer_norm1"), epsilon, Activation::gelu)
      .linear({patch_weight(second.weight), second.bias})
      .norm(mask.layer("layer_norm2"), epsilon, Activation::gelu)
      .linear(mask.layer("conv3"))
      .add();
}

Tensor PromptEncoder::tokens(std::span<const Point> points) const {
  const std::int64_t count = std::ssize(points) + 1;
  const Tensor places = at::zeros({count, 2});
  const Tensor kinds = at::zeros({count}, at::kLong);
  for (std::int64_t i = 0; i < count; ++i) {
    const Point point = i + 1 < count ? points[i] : Point{};
    places.accessor<float, 2>()[i][0] = 2 * point.x - 1;
    places.accessor<float, 2>()[i][1] = 2 * point.y - 1;
    kinds.accessor<std::int64_t, 1>()[i] = point.kind;
  }
  const Tensor angles = places.mm(rates_);
  const Tensor placed =
      at::cat({angles.sin(), angles.cos()}, 1) * (kinds != int{Point::none}).unsqueeze(1);
  return (placed + kinds_.index_select(0, kinds)).to(device_);
}

Tensor PromptEncoder::add_mask(const Tensor& rows, const Tensor& logits) const {
  if (!logits.defined()) return rows + no_mask_;
  return embed_mask_(to_quads(logits.to(device_).unsqueeze(2), 2).flatten(0, 1), rows);
}

Tensor PromptEncoder::positions(const Region& region) const {
  const auto angles = [&](std::int64_t first, std::int64_t count, std::int64_t grid, int axis) {
    const Tensor centres = at::arange(first, first + count, at::kFloat) + 0.5;
    return (centres * (2.0 / grid) - 1).outer(rates_[axis]).to(device_);
  };
  const Tensor x = angles(region.x, region.width, region.grid_width, 0).unsqueeze(0);
  const Tensor y = angles(region.y, region.height, region.grid_height, 1).unsqueeze(1);
  // The sine and cosine of x + y, from far fewer of each alone.
  const Tensor cos_y = y.cos();
  const Tensor sin_y = y.sin();
  return (at::cat({x.sin(), x.cos()}, 2) * at::cat({cos_y, cos_y}, 2))
      .addcmul_(at::cat({x.cos(), -x.sin()}, 2), at::cat({sin_y, sin_y}, 2))
      .flatten(0, 1);
}

}  // namespace herdmask::sam2
