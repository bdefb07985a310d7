#include "kernels/convolution.h"

#include <ATen/ops/conv2d.h>

#include "kernels/tuned/convolution.h"

namespace herdmask {

Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias,
                const ConvolutionShape& shape) {
  const auto apply = [&](const Tensor& x) {
    return at::conv2d(x, weight, bias, shape.stride, shape.padding(), shape.dilation, shape.groups);
  };
  Tensor output;
  if (weight.requires_grad() && input.is_cpu() && shape.groups > 1 && shape.dilation > 1) {
    // In bfloat16, LibTorch 2.10's gradient of these weights is several times slower, and on large
    // maps it adds in memory that was never written.
    const c10::impl::ExcludeDispatchKeyGuard in_full(c10::autocast_dispatch_keyset);
    output = apply(input.to(at::kFloat)).to(input.scalar_type());
  } else {
    output = apply(input);
  }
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
