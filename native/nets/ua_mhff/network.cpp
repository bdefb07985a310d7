#include "nets/ua_mhff/network.h"

#include <ATen/ops/cat.h>

#include "common/error.h"

namespace herdmask::ua_mhff {
namespace {

using xception::XceptionPlus;

constexpr std::int64_t aspp_width = 256;
constexpr std::int64_t fused_width = 48;
constexpr std::array<std::int64_t, 3> skip_widths{24, 48, 144};

}  // namespace

void NetworkConfig::check() const {
  if (side < 32 || side > 2048 || side % Network::stride != 0) {
    throw InputError("The size must be a multiple of 16 from 32 to 2048, not {}", side);
  }
  const bool sane_width = backbone.width >= 0.01 && backbone.width <= 4;
  if (!sane_width || backbone.depth < 0 || backbone.depth > 64) {
    throw InputError("The width must be from 0.01 to 4 and the depth from 0 to 64, not {} and {}",
                     backbone.width, backbone.depth);
  }
}

NetworkConfig network_config_of(const NetworkFile& file) {
  return {.side = static_cast<int>(file.number("side", 32, 2048)),
          .backbone = {.width = file.number("width", 0.01, 4),
                       .depth = static_cast<int>(file.number("depth", 0, 64))},
          .multi_head = file.number("multi_head", 0, 1) != 0,
          .attention = file.number("attention", 0, 1) != 0};
}

std::map<std::string, std::string> settings_of(const NetworkConfig& config) {
  return {{"side", fmt::to_string(config.side)},
          {"width", fmt::to_string(config.backbone.width)},
          {"depth", fmt::to_string(config.backbone.depth)},
          {"multi_head", config.multi_head ? "1" : "0"},
          {"attention", config.attention ? "1" : "0"}};
}

Network::Network(const Scope& scope, const NetworkConfig& config)
    : device_(scope.parameters.runtime().device),
      backbone_(scope / "backbone", 5, config.backbone),
      aspp_(scope / "aspp", config.backbone.scaled(XceptionPlus::full_widths.back()),
            config.backbone.scaled(aspp_width), config.backbone.scaled(aspp_width),
            {1, 6, 12, 18}) {
  const xception::Size& size = config.backbone;
  std::int64_t high = size.scaled(aspp_width);
  // DeepLabv3+ takes only the skip at stride 4, and keeps the pyramid's width.
  for (const int level : config.multi_head ? std::vector{2, 1, 0} : std::vector{1}) {
    const Scope rung = scope / "decoder" / (2 << level);
    const FusionShape shape{.high = high,
                            .low = size.scaled(skip_widths[level]),
                            .out = config.multi_head ? size.scaled(fused_width) : high,
                            .multi_head = config.multi_head,
                            .attention = config.attention};
    const std::int64_t skip = size.scaled(XceptionPlus::full_widths[level]);
    rungs_.push_back({level, Conv(rung / "reduce", {.in = skip, .out = shape.low, .kernel = 1}),
                      Fusion(rung, shape)});
    high = shape.out;
  }
  if (!config.multi_head) head_.emplace_back(scope / "mix", ConvolutionShape{high, high});
  head_.emplace_back(scope / "logits",
                     ConvolutionShape{.in = high, .out = 1, .kernel = 1, .relu = false},
                     Then::quiet_bias);
}

Tensor Network::operator()(const Tensor& rgb, std::span<const std::vector<Click>> clicks) const {
  const Tensor picture = rgb.to(device_).permute({0, 3, 1, 2}).to(at::kFloat) / 64 - 2;
  const cv::Size size(rgb.size(2), rgb.size(1));
  const Tensor near = nearness(click_distances(clicks, size, 1, device_), 12);
  const XceptionPlus::Features features = backbone_(at::cat({picture, near * 8}, 1));
  Tensor x = aspp_(features.back());
  for (const Rung& rung : rungs_) x = rung.fuse(x, rung.reduce(features[rung.level]));
  for (const Conv& layer : head_) x = layer(x);
  return resized_like(x.to(at::kFloat), picture);
}

}  // namespace herdmask::ua_mhff
