#include "nets/xception/xception_plus.h"

namespace herdmask::xception {

XceptionPlus::XceptionPlus(const Scope& scope, std::int64_t in, Size size) {
  for (const std::int64_t full : {32, 64}) {
    const ConvolutionShape shape{
        .in = in, .out = size.scaled(full), .stride = stem_.empty() ? 2 : 1};
    stem_.emplace_back(scope / "stem" / std::ssize(stem_), shape);
    in = shape.out;
  }
  for (int level = 0; level < 3; ++level) {
    const std::int64_t out = size.scaled(full_widths[level]);
    entry_.emplace_back(scope / "entry" / level, BlockShape{in, {out, out, out}, 2});
    in = out;
  }
  for (int index = 0; index < size.depth; ++index) {
    middle_.emplace_back(scope / "middle" / index, BlockShape{in, {in, in, in}});
  }
  const std::int64_t wider = size.scaled(1024);
  middle_.emplace_back(scope / "widen", BlockShape{in, {in, wider, wider}});
  in = wider;
  for (const std::int64_t full : {1536, 1536, 2048}) {
    const ConvolutionShape shape{.in = in, .out = size.scaled(full), .dilation = 2};
    exit_.emplace_back(scope / "exit" / std::ssize(exit_), shape);
    in = shape.out;
  }
}

XceptionPlus::Features XceptionPlus::operator()(const Tensor& x) const {
  Features features;
  Tensor y = x;
  for (const Conv& layer : stem_) y = layer(y);
  for (std::size_t level = 0; level < entry_.size(); ++level) {
    const Block::Output output = entry_[level](y);
    features[level] = output.before_stride;
    y = output.features;
  }
  for (const Block& block : middle_) y = block(y).features;
  for (const Separable& layer : exit_) y = layer(y);
  features.back() = y;
  return features;
}

}  // namespace herdmask::xception
