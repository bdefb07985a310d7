#pragma once

// Tensors with their methods and operators. Free functions come one by one from <ATen/ops/...>,
// which compiles in a third of the time of <ATen/ATen.h>.
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace herdmask {

using at::Tensor;

}  // namespace herdmask
