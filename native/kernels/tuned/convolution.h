#pragma once

#include <memory>
#include <mutex>

#include "kernels/convolution.h"

namespace herdmask::tuned {

/// A oneDNN convolution with its ReLU fused. It stays compiled for the last input size.
class Convolution {
 public:
  Convolution(Tensor weight, Tensor bias, const ConvolutionShape& shape);

  /// `input` has channels last, and the weight's number type.
  Tensor apply(const Tensor& input);

 private:
  struct Plan;

  std::shared_ptr<const Plan> plan_for(at::IntArrayRef input_size);

  Tensor weight_;
  Tensor bias_;
  ConvolutionShape shape_;
  std::mutex mutex_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace herdmask::tuned
