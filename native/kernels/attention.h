#pragma once

#include <cstdint>

#include "kernels/runtime.h"
#include "kernels/tensor.h"

namespace herdmask {

/// Limits attention to windows. Each query row belongs to exactly one.
struct Windows {
  /// [windows, count] row numbers, int64, on the rows' device. -1 is padding, where a window hangs
  /// over the image's edge. Without them, the rows are in order and divide evenly among `count`.
  Tensor queries;
  Tensor keys;
  /// The key and value that padding stands for: [heads * depth]. Needed only if there is any.
  Tensor padding_key;
  Tensor padding_value;
  std::int64_t count = keys.defined() ? keys.size(0) : 1;
};

/// Scaled dot-product attention over [rows, heads * depth] matrices whose rows are each
/// contiguous. Values may have another depth than queries and keys.
Tensor attend(const Runtime& runtime, const Tensor& queries, const Tensor& keys,
              const Tensor& values, std::int64_t heads, const Windows& windows = {});

}  // namespace herdmask
