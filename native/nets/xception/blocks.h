#pragma once

#include <optional>
#include <vector>

#include "nets/conv.h"

namespace herdmask::xception {

/// A depthwise 3x3 convolution, then a pointwise one, each with its batch norm.
class Separable {
 public:
  /// The shape's ReLU and `then` apply after the pointwise convolution.
  Separable(const Scope& scope, const ConvolutionShape& shape, Then then = Then::norm);

  Tensor operator()(const Tensor& x) const { return pointwise_(depthwise_(x)); }

 private:
  Conv depthwise_;
  Conv pointwise_;
};

struct BlockShape {
  std::int64_t in = 0;
  std::vector<std::int64_t> widths;  ///< Of each separable convolution.
  std::int64_t stride = 1;           ///< Of the last one.
  std::int64_t dilation = 1;
};

/// Separable convolutions with a shortcut round them.
class Block {
 public:
  struct Output {
    Tensor features;
    Tensor before_stride;  ///< What the last convolution took in.
  };

  Block(const Scope& scope, const BlockShape& shape);

  Output operator()(const Tensor& x) const;

 private:
  std::vector<Separable> layers_;
  std::optional<Conv> shortcut_;  ///< Absent where the shape stays the same.
};

}  // namespace herdmask::xception
