#include "nets/sam2/memory_encoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>

#include "kernels/patches.h"
#include "nets/sam2/mask_decoder.h"

namespace herdmask::sam2 {
namespace {

constexpr float epsilon = 1e-6F;

/// A 3x3 convolution of stride 2 over [height, width, channels], and whatever follows it.
Tensor halved(const Chain& layers, const Tensor& map) {
  const Tensor padded = at::constant_pad_nd(map, {0, 0, 1, 0, 1, 0});
  const Tensor corners =
      at::arange(0, map.size(0), 2).unsqueeze(1) * padded.size(1) + at::arange(0, map.size(1), 2);
  // A row for each pixel of the narrow first layers would be too short to be worth a task.
  const std::int64_t rows = map.size(2) < 16 ? corners.numel() / 16 : corners.numel();
  return layers(patches(padded, corners, 3).view({rows, -1}))
      .view({corners.size(0), corners.size(1), -1});
}

}  // namespace

MemoryEncoder::MemoryEncoder(const Runtime& runtime, const Weights& weights)
    : device_(runtime.device),
      merge_(runtime.careful()),
      pointer_(token_head(runtime, weights / "object_pointer_proj")),
      no_pointer_(weights["no_object_pointer"].to(runtime.device)),
      prompt_(weights.layer("mask_downsample")) {
  const Weights own = weights / "memory_encoder";
  for (int index = 0; Chain& chain : downsample_) {
    const Weights layer = own / "mask_downsampler.layers" / index++;
    const Affine convolution = layer.layer("conv");
    chain = Chain(runtime.careful())
                .linear({patch_weight(convolution.weight), convolution.bias})
                .norm(layer.layer("layer_norm"), epsilon, Activation::gelu);
  }
  downsample_.back().linear(own.layer("mask_downsampler.final_conv"));
  merge_.linear(own.layer("feature_projection")).add();
  for (int index = 0; Fuser& fuser : fusers_) {
    const Weights layer = own / "memory_fuser.layers" / index++;
    const Affine depthwise = layer.layer("depthwise_conv");
    const Affine down = layer.layer("pointwise_conv2");
    const Tensor scale = layer["scale"];
    fuser.depthwise = {depthwise.weight.to(device_), depthwise.bias.to(device_)};
    fuser.mix = Chain(runtime)
                    .norm(layer.layer("layer_norm"), epsilon)
                    .linear(layer.layer("pointwise_conv1"), Activation::gelu)
                    .linear({down.weight * scale.unsqueeze(1), down.bias * scale})
                    .add();
  }
  fusers_.back().mix.linear(own.layer("projection"));
}

Tensor MemoryEncoder::operator()(const Features& features, const Region& region,
                                 const Tensor& mask) const {
  Tensor map = (mask.to(device_) * 20).sub_(10).unsqueeze(2);
  for (const Chain& layers : downsample_) map = halved(layers, map);
  Tensor rows = merge_(region.rows_of(features.coarse), map.flatten(0, 1));
  for (const auto& [depthwise, mix] : fusers_) {
    const Tensor blurred = at::conv2d(
        rows.view({1, region.height, region.width, -1}).permute({0, 3, 1, 2}), depthwise.weight,
        depthwise.bias, 1, depthwise.weight.size(2) / 2, 1, rows.size(1));
    rows = mix(blurred.permute({0, 2, 3, 1}).flatten(0, 2).contiguous(), rows);
  }
  return rows;
}

Tensor MemoryEncoder::as_prompt(const Tensor& mask) const {
  return (mask.unfold(0, 4, 4).unfold(1, 4, 4) * prompt_.weight).sum({2, 3}) + prompt_.bias;
}

}  // namespace herdmask::sam2
