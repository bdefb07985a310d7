#include "kernels/convolution.h"

#include <ATen/ops/conv2d.h>

#include "kernels/tuned/convolution.h"

namespace herdmask {

Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias,
                const ConvolutionShape& shape) {
  const Tensor output =
      at::conv2d(input, weight, bias, shape.stride, shape.padding(), shape.dilation, shape.groups);
  return shape.relu ? output.relu_() : output;
}

Convolution::Convolution(const Runtime& runtime, const Tensor& weight, const Tensor& bias,
                         const ConvolutionShape& shape)
    : shape_(shape) {
  const auto type = runtime.careful().precision == Precision::float32 ? at::kFloat : at::kBFloat16;
  weight_ = weight.to(runtime.device, type).contiguous();
  bias_ = bias.to(runtime.device, runtime.tuned ? at::kFloat : type).contiguous();
#if HERDMASK_TUNED_KERNELS
  if (runtime.tuned) tuned_ = std::make_shared<tuned::Convolution>(weight_, bias_, shape);
#endif
}

Tensor Convolution::operator()(const Tensor& input) const {
  constexpr auto layout = at::MemoryFormat::ChannelsLast;
  const Tensor x = input.to(weight_.scalar_type(), false, false, layout).contiguous(layout);
#if HERDMASK_TUNED_KERNELS
  if (tuned_) return tuned_->apply(x);
#endif
  return convolve(x, weight_, bias_, shape_);
}

}  // namespace herdmask
