#include "nets/conv.h"

#include <cmath>

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/upsample_bilinear2d.h>

namespace herdmask {
namespace {

constexpr double norm_epsilon = 1e-5;
constexpr double norm_momentum = 0.03;

}  // namespace

Conv::Conv(const Scope& scope, const ConvolutionShape& shape, Then then)
    : shape_(shape), use_(scope.parameters.use()) {
  const std::int64_t inputs = shape.in / shape.groups;
  const double he_deviation = std::sqrt(2.0 / (inputs * shape.kernel * shape.kernel));
  weight_ = scope.take("weight", {shape.out, inputs, shape.kernel, shape.kernel},
                       {.deviation = he_deviation * (then == Then::quiet_bias ? 0.01 : 0.6)});
  bias_ = scope.take("bias", {shape.out}, {});
  if (then == Then::norm || then == Then::quiet_norm) {
    gain_ = scope.take("gain", {shape.out}, {.mean = then == Then::norm ? 1.0 : 0.0});
    mean_ = scope.take("mean", {shape.out}, {.learned = false});
    variance_ = scope.take("variance", {shape.out}, {.mean = 1, .learned = false});
  }
  if (use_ == Use::infer) {
    const auto [weight, bias] = folded();
    packed_ = Convolution(scope.parameters.runtime(), weight, bias, shape);
    weight_.reset();
  }
}

std::pair<Tensor, Tensor> Conv::folded() const {
  if (!gain_.defined()) return {weight_, bias_};
  const Tensor scale = gain_ * (variance_ + norm_epsilon).rsqrt();
  return {weight_ * scale.view({-1, 1, 1, 1}), bias_ - mean_ * scale};
}

Tensor Conv::operator()(const Tensor& x) const {
  if (use_ == Use::infer) return packed_(x);
  const Tensor input = x.contiguous(at::MemoryFormat::ChannelsLast);
  if (use_ == Use::fine_tune || !gain_.defined()) {
    const auto [weight, bias] = folded();
    return convolve(input, weight, bias, shape_);
  }
  ConvolutionShape linear = shape_;
  linear.relu = false;
  const Tensor y = at::batch_norm(convolve(input, weight_, {}, linear), gain_, bias_, mean_,
                                  variance_, true, norm_momentum, norm_epsilon, true);
  return shape_.relu ? y.relu_() : y;
}

Tensor resized_like(const Tensor& x, const Tensor& like) {
  // Autocast would make this float32, and with it whatever it is joined to.
  const c10::impl::ExcludeDispatchKeyGuard own_type(c10::autocast_dispatch_keyset);
  return at::upsample_bilinear2d(x, {like.size(2), like.size(3)}, false);
}

}  // namespace herdmask
