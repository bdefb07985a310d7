#pragma once

#include <utility>

#include "kernels/convolution.h"
#include "nets/parameters.h"

namespace herdmask {

/// What follows a convolution before its ReLU.
enum class Then {
  norm,
  quiet_norm,  ///< A norm that starts at zero, so that a new residual branch does nothing.
  bias,
  quiet_bias,  ///< A bias, after weights that start near zero: for a network's last layer.
};

/// Convolution, batch norm and ReLU: the layer that our own networks are made of.
class Conv {
 public:
  Conv(const Scope& scope, const ConvolutionShape& shape, Then then = Then::norm);

  /// [batch, channels, height, width]
  Tensor operator()(const Tensor& x) const;

 private:
  /// The weight and bias that do the norm's work too.
  [[nodiscard]] std::pair<Tensor, Tensor> folded() const;

  ConvolutionShape shape_;
  Use use_;
  Tensor weight_, bias_;
  Tensor gain_, mean_, variance_;  ///< Undefined without a norm.
  Convolution packed_;
};

/// Bilinear, to the height and width of `like`.
Tensor resized_like(const Tensor& x, const Tensor& like);

}  // namespace herdmask
