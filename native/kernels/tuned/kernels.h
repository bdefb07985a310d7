#pragma once

#include <memory>
#include <span>

#include "kernels/attention.h"
#include "kernels/chain.h"

/// The processor's versions of chain.h and attention.h, on oneDNN and Highway.
namespace herdmask::tuned {

std::shared_ptr<const Product> pack(const Affine& layer, Precision precision);

Tensor run(std::span<const Chain::Step> steps, const Tensor& input, at::TensorList operands);

Tensor attend(const Runtime& runtime, const Tensor& queries, const Tensor& keys,
              const Tensor& values, std::int64_t heads, const Windows& windows);

/// A view of a float32 matrix whose rows are each contiguous.
inline Rows rows_of(const Tensor& matrix) {
  TORCH_CHECK(matrix.dim() == 2 && (matrix.stride(1) == 1 || matrix.size(1) == 1));
  return {matrix.data_ptr<float>(), matrix.size(0), matrix.size(1), matrix.stride(0)};
}

}  // namespace herdmask::tuned
