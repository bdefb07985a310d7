#pragma once

namespace herdmask {

/// The number format inside matrix products. Tensors between kernels are always float32.
enum class Precision { float32, bfloat16, int8 };

}  // namespace herdmask
