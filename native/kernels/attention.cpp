#include "kernels/attention.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "kernels/tuned/kernels.h"

namespace herdmask {
namespace {

/// Row numbers, with padding pointing one past the last row.
Tensor with_padding_last(const Tensor& numbers, const Tensor& rows) {
  return numbers.remainder(rows.size(0) + 1).flatten();
}

/// [windows, heads, count, depth]
Tensor in_windows(const Tensor& rows, const Tensor& numbers, const Tensor& padding,
                  std::int64_t windows, std::int64_t heads, at::ScalarType type) {
  Tensor members = rows;
  if (numbers.defined()) {
    if (padding.defined()) members = at::cat({rows, padding.view({1, -1})});
    members = members.index_select(0, with_padding_last(numbers, rows));
  }
  return members.to(type).unflatten(1, {heads, -1}).unflatten(0, {windows, -1}).transpose(1, 2);
}

}  // namespace

Tensor attend(const Runtime& runtime, const Tensor& queries, const Tensor& keys,
              const Tensor& values, std::int64_t heads, const Windows& windows) {
#if HERDMASK_TUNED_KERNELS
  if (runtime.tuned) return tuned::attend(runtime, queries, keys, values, heads, windows);
#endif
  const auto type = runtime.precision == Precision::float32 ? at::kFloat : at::kBFloat16;
  const auto gathered = [&](const Tensor& rows, const Tensor& numbers, const Tensor& padding) {
    return in_windows(rows, numbers, padding, windows.count, heads, type);
  };
  // What padding asks is thrown away, so any query will do for it.
  Tensor attended =
      at::scaled_dot_product_attention(gathered(queries, windows.queries, windows.padding_key),
                                       gathered(keys, windows.keys, windows.padding_key),
                                       gathered(values, windows.keys, windows.padding_value))
          .transpose(1, 2)
          .reshape({-1, values.size(1)})
          .to(at::kFloat);
  if (!windows.queries.defined()) return attended;
  return attended.new_empty({queries.size(0) + 1, values.size(1)})
      .index_copy_(0, with_padding_last(windows.queries, queries), attended)
      .slice(0, 0, -1);
}

}  // namespace herdmask
