#pragma once

#include <cstdint>
#include <memory>

#include "kernels/runtime.h"
#include "kernels/tensor.h"

namespace herdmask {

namespace tuned {
class Convolution;
}

/// A square convolution, padded so that a stride of 1 keeps the size.
struct ConvolutionShape {
  std::int64_t in = 0;
  std::int64_t out = 0;
  std::int64_t kernel = 3;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t groups = 1;
  bool relu = true;

  [[nodiscard]] std::int64_t padding() const { return dilation * (kernel / 2); }
};

/// LibTorch's own convolution, which can be differentiated. `bias` may be undefined.
Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias,
                const ConvolutionShape& shape);

/// A convolution whose weights no longer change, and so are converted and packed once.
class Convolution {
 public:
  Convolution() = default;
  Convolution(const Runtime& runtime, const Tensor& weight, const Tensor& bias,
              const ConvolutionShape& shape);

  /// Takes [batch, channels, height, width]. Unlike other kernels, it answers in the runtime's
  /// precision, with channels last in memory, as the next convolution wants its input.
  Tensor operator()(const Tensor& input) const;

 private:
  ConvolutionShape shape_;
  Tensor weight_;
  Tensor bias_;
  std::shared_ptr<tuned::Convolution> tuned_;
};

}  // namespace herdmask
