#include "nets/xception/blocks.h"

namespace herdmask::xception {

Separable::Separable(const Scope& scope, const ConvolutionShape& shape, Then then)
    : depthwise_(scope / "depthwise", {.in = shape.in,
                                       .out = shape.in,
                                       .stride = shape.stride,
                                       .dilation = shape.dilation,
                                       .groups = shape.in,
                                       .relu = false}),
      pointwise_(scope / "pointwise",
                 {.in = shape.in, .out = shape.out, .kernel = 1, .relu = shape.relu}, then) {}

Block::Block(const Scope& scope, const BlockShape& shape) {
  std::int64_t in = shape.in;
  for (std::int64_t index = 0; index < std::ssize(shape.widths); ++index) {
    const bool last = index + 1 == std::ssize(shape.widths);
    const std::int64_t out = shape.widths[index];
    layers_.emplace_back(scope / index,
                         ConvolutionShape{.in = in,
                                          .out = out,
                                          .stride = last ? shape.stride : 1,
                                          .dilation = shape.dilation,
                                          .relu = !last},
                         last ? Then::quiet_norm : Then::norm);
    in = out;
  }
  if (in != shape.in || shape.stride != 1) {
    shortcut_.emplace(
        scope / "shortcut",
        ConvolutionShape{
            .in = shape.in, .out = in, .kernel = 1, .stride = shape.stride, .relu = false});
  }
}

Block::Output Block::operator()(const Tensor& x) const {
  Output output{.features = x};
  for (const Separable& layer : layers_) {
    output.before_stride = output.features;
    output.features = layer(output.features);
  }
  output.features = (output.features + (shortcut_ ? (*shortcut_)(x) : x)).relu_();
  return output;
}

}  // namespace herdmask::xception
