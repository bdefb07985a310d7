#include "nets/sam2/image_encoder.h"

#include <algorithm>

#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/upsample_bicubic2d.h>
#include <ATen/ops/zeros.h>

#include "common/interlude.h"
#include "kernels/parallel.h"
#include "kernels/patches.h"

namespace herdmask::sam2 {
namespace {

constexpr std::int64_t patch_side = 7;
constexpr std::int64_t patch_stride = 4;
constexpr std::int64_t tile_patches = tile_pixels / patch_stride;  // Along each side.
/// The fewest whose pooled tokens still fill a matrix product.
constexpr std::int64_t tiles_per_task = 12;

/// With ImageNet's statistics, inside the border of zeros that the patches reach into.
Tensor normalized(const Tensor& rgb) {
  constexpr std::array mean{0.485F, 0.456F, 0.406F};
  constexpr std::array deviation{0.229F, 0.224F, 0.225F};
  constexpr std::int64_t border = patch_side / 2;
  const std::int64_t height = rgb.size(0);
  const std::int64_t line = rgb.size(1) * 3;
  // Whole lines of constants let LibTorch vectorise, which three channels would not.
  Tensor scale = at::empty({line});
  Tensor shift = at::empty({line});
  for (int channel = 0; channel < 3; ++channel) {
    scale.slice(0, channel, line, 3).fill_(1 / (255 * deviation[channel]));
    shift.slice(0, channel, line, 3).fill_(-mean[channel] / deviation[channel]);
  }
  Tensor padded = at::zeros({height + 2 * border, rgb.size(1) + 2 * border, 3}, rgb.device());
  padded.flatten(1)
      .narrow(0, border, height)
      .narrow(1, border * 3, line)
      .copy_(rgb.flatten(1))
      .mul_(scale.to(rgb.device()))
      .add_(shift.to(rgb.device()));
  return padded;
}

/// [to, from]: bicubic resizing along one axis, as a matrix.
Tensor bicubic(std::int64_t from, std::int64_t to) {
  return at::upsample_bicubic2d(at::eye(from).view({1, 1, from, from}), {to, from}, false)[0][0];
}

/// Cuts a [height, width] map of row numbers into square windows, padded with -1.
Tensor in_windows(const Tensor& numbers, std::int64_t side) {
  const Tensor padded = at::constant_pad_nd(numbers,
                                            {0, round_up(numbers.size(1), side) - numbers.size(1),
                                             0, round_up(numbers.size(0), side) - numbers.size(0)},
                                            -1);
  return padded.unfold(0, side, side).unfold(1, side, side).reshape({-1, side * side}).contiguous();
}

}  // namespace

ImageEncoder::ImageEncoder(const Runtime& runtime, const Weights& weights, const Config& config)
    : runtime_(runtime), config_(config) {
  const Weights backbone = weights / "vision_encoder.backbone";
  const Affine patch = backbone.layer("patch_embed.projection");
  embed_patches_ = Chain(runtime.careful()).linear({patch_weight(patch.weight), patch.bias}).add();
  background_positions_ =
      backbone["pos_embed"][0].permute({1, 2, 0}).contiguous().to(runtime.device);
  tile_positions_ = to_quads(backbone["pos_embed_window"][0].permute({1, 2, 0}), 3)
                        .view({tile_patches * tile_patches, -1})
                        .to(runtime.device);
  for (int stage = 0; stage < 4; ++stage) {
    for (int block = 0; block < config.blocks_per_stage[stage]; ++block) {
      blocks_.emplace_back(runtime, backbone / "blocks" / static_cast<int>(blocks_.size()),
                           config.heads_per_stage[stage]);
    }
  }
  // The decoder narrows the two fine maps at once, so their wide form is never made.
  const Weights neck = weights / "vision_encoder.neck.convs";
  neck_.fill(Chain(runtime.careful()));
  neck_[0].linear(composed(neck.layer("3"), weights.layer("mask_decoder.conv_s0")));
  neck_[1].linear(composed(neck.layer("2"), weights.layer("mask_decoder.conv_s1")));
  neck_[2].linear(neck.layer("1"));
  neck_[3].linear(neck.layer("0"));
}

Features ImageEncoder::operator()(const Tensor& rgb) const {
  TORCH_CHECK(rgb.size(0) % tile_pixels == 0 && rgb.size(1) % tile_pixels == 0);
  Interlude::offer();
  Features features;
  const Tensor tokens = encode_tiles(rgb, features);
  features.coarse =
      encode_across_tiles(tokens, rgb.size(0) / tile_pixels, rgb.size(1) / tile_pixels);
  return features;
}

Tensor ImageEncoder::encode_tiles(const Tensor& rgb, Features& features) const {
  const std::int64_t down = rgb.size(0) / tile_pixels;
  const std::int64_t across = rgb.size(1) / tile_pixels;
  const Tensor image = normalized(rgb.to(runtime_.device));
  const Tensor corners =
      to_quads(
          (at::arange(0, rgb.size(0), patch_stride, runtime_.device).unsqueeze(1) * image.size(1) +
           at::arange(0, rgb.size(1), patch_stride, runtime_.device))
              .unsqueeze(2),
          3)
          .flatten(0, 1);

  // The background is stretched across now, and down for each tile as it is needed.
  const std::int64_t side = background_positions_.size(0);
  const std::int64_t channels = background_positions_.size(2);
  const Tensor stretched =
      bicubic(side, across * tile_patches).to(runtime_.device).matmul(background_positions_);
  const Tensor stretch_down = bicubic(side, down * tile_patches).to(runtime_.device);
  const auto positions_of = [&](std::int64_t first, std::int64_t count) {
    const std::int64_t top = first / across;
    const std::int64_t lines = (first + count - 1) / across + 1 - top;
    const Tensor map =
        stretch_down.narrow(0, top * tile_patches, lines * tile_patches).mm(stretched.flatten(1));
    const Tensor order =
        to_quads(at::arange(map.numel() / channels, runtime_.device).view({map.size(0), -1, 1}), 3)
            .flatten(0, 1)
            .narrow(0, first - top * across, count)
            .flatten();
    return map.view({-1, channels})
        .index_select(0, order)
        .view({count, -1, channels})
        .add_(tile_positions_)
        .flatten(0, 1);
  };

  const auto options = image.options();
  features.fine = at::empty({2 * down, 2 * across, 16 * 32}, options);
  features.middle = at::empty({2 * down, 2 * across, 4 * 64}, options);
  const Tensor token_rows =
      to_quads(at::arange(4 * down * across, runtime_.device).view({2 * down, 2 * across, 1}), 1)
          .flatten();
  Tensor tokens = at::empty({4 * down * across, 4 * channels}, options);

  const std::int64_t tiles = down * across;
  const std::int64_t per_task = runtime_.device.is_cpu() ? tiles_per_task : tiles;
  for_each_task(divide_up(tiles, per_task), [&](std::int64_t task) {
    const std::int64_t first = task * per_task;
    const std::int64_t count = std::min(per_task, tiles - first);
    Tensor x = embed_patches_(patches(image, corners.narrow(0, first, count), patch_side),
                              positions_of(first, count));
    auto block = blocks_.begin();
    const auto run_block = [&] { x = (*block++)(x, {.count = count}); };
    for (const int stage : {0, 1}) {
      for (int i = 0; i < config_.blocks_per_stage[stage]; ++i) run_block();
      const Tensor& map = stage == 0 ? features.fine : features.middle;
      map.flatten(0, 1).index_copy_(0, token_rows.narrow(0, 4 * first, 4 * count),
                                    neck_[stage](x).view({4 * count, -1}));
    }
    run_block();
    tokens.narrow(0, 4 * first, 4 * count).copy_(x);
  });
  return tokens;
}

Tensor ImageEncoder::encode_across_tiles(Tensor tokens, std::int64_t down,
                                         std::int64_t across) const {
  const auto& [first, second, third, fourth] = config_.blocks_per_stage;
  const int side = config_.window_per_stage[2];
  const Tensor third_windows = in_windows(
      to_raster(at::arange(4 * down * across, runtime_.device).view({down, across, 4}), 1)
          .squeeze(2),
      side);
  const Tensor tiles = at::arange(down * across, runtime_.device).view({down, across});
  const Tensor fourth_windows = in_windows(tiles, config_.window_per_stage[3]);
  const auto run_blocks = [&](int begin, int end, const Tensor& windows) {
    for (int block = begin; block < end; ++block) {
      Interlude::offer();
      const bool global = std::ranges::contains(config_.global_blocks, block);
      tokens = blocks_[block](tokens, global ? Windows{} : Windows{windows, windows});
    }
  };

  const int pooling_block = first + second + third;
  run_blocks(first + second + 1, pooling_block, third_windows);
  const Tensor lateral = neck_[2](tokens).view({down, across, 4, -1});
  tokens = blocks_[pooling_block](tokens, {in_windows(tiles, side / 2), third_windows});
  run_blocks(pooling_block + 1, pooling_block + fourth, fourth_windows);
  return to_raster(lateral.add_(neck_[3](tokens).view({down, across, 1, -1})).flatten(2), 1);
}

}  // namespace herdmask::sam2
