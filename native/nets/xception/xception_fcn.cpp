#include "nets/xception/xception_fcn.h"

#include <ATen/ops/max_pool2d.h>

namespace herdmask::xception {
namespace {

struct Stage {
  std::size_t level;  ///< The map that it contributes to.
  std::int64_t dilation;
  bool pools;  ///< Before it.
};

/// Three layers each.
constexpr std::array<Stage, 6> stages{
    {{0, 1, true}, {1, 1, true}, {2, 1, true}, {3, 2, false}, {3, 3, false}, {4, 2, true}}};

}  // namespace

std::array<std::int64_t, 5> XceptionFcn::channels(double width) {
  const Size size{width};
  return {size.scaled(128), size.scaled(256), size.scaled(512), size.scaled(512),
          size.scaled(1024)};
}

XceptionFcn::XceptionFcn(const Scope& scope, double width) {
  std::int64_t in = Size{width}.scaled(64);
  stem_.emplace_back(scope / "stem" / 0, ConvolutionShape{.in = 3, .out = in, .stride = 2});
  stem_.emplace_back(scope / "stem" / 1, ConvolutionShape{.in = in, .out = in});
  for (const Stage& stage : stages) {
    const std::int64_t out = channels(width)[stage.level];
    blocks_.emplace_back(scope / std::ssize(blocks_),
                         BlockShape{in, {out, out, out}, 1, stage.dilation});
    in = out;
  }
}

std::vector<Tensor> XceptionFcn::operator()(const Tensor& rgb) const {
  Tensor x = (rgb.to(at::kFloat) - 115).div_(58);
  for (const Conv& layer : stem_) x = layer(x);
  std::vector<Tensor> maps(strides.size());
  for (std::size_t index = 0; index < stages.size(); ++index) {
    x = blocks_[index](stages[index].pools ? at::max_pool2d(x, 2) : x).features;
    maps[stages[index].level] = x;
  }
  return maps;
}

}  // namespace herdmask::xception
