#include "kernels/attention.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "kernels/tuned/kernels.h"

namespace herdmask {
namespace {

/// Row numbers on the rows' device, with padding pointing one past the last row.
Tensor with_padding_last(const Tensor& numbers, const Tensor& rows) {
  return numbers.to(rows.device()).remainder(rows.size(0) + 1).flatten();
}

/// [windows, heads, count, depth]
Tensor in_windows(const Tensor& rows, const Tensor& numbers, const Tensor& padding,
                  std::int64_t heads, at::ScalarType type) {
  if (!numbers.defined())
    return rows.to(type).unflatten(1, {heads, -1}).unsqueeze(0).transpose(1, 2);
  const Tensor all = padding.defined() ? at::cat({rows, padding.view({1, -1})}) : rows;
  return all.to(type)
      .index_select(0, with_padding_last(numbers, rows))
      .view({numbers.size(0), numbers.size(1), heads, -1})
      .transpose(1, 2);
}

}  // namespace

Windows Windows::consecutive(std::int64_t count, std::int64_t queries, std::int64_t keys) {
  return {at::arange(count * queries).view({count, -1}),
          at::arange(count * keys).view({count, -1})};
}

Tensor attend(const Runtime& runtime, const Tensor& queries, const Tensor& keys,
              const Tensor& values, std::int64_t heads, const Windows& windows) {
#if HERDMASK_TUNED_KERNELS
  if (runtime.tuned) return tuned::attend(runtime, queries, keys, values, heads, windows);
#endif
  const auto type = runtime.precision == Precision::float32 ? at::kFloat : at::kBFloat16;
  // What padding asks is thrown away, so any query will do for it.
  Tensor attended = at::scaled_dot_product_attention(
                        in_windows(queries, windows.queries, windows.padding_key, heads, type),
                        in_windows(keys, windows.keys, windows.padding_key, heads, type),
                        in_windows(values, windows.keys, windows.padding_value, heads, type))
                        .transpose(1, 2)
                        .reshape({-1, values.size(1)})
                        .to(at::kFloat);
  if (!windows.queries.defined()) return attended;
  return attended.new_empty({queries.size(0) + 1, values.size(1)})
      .index_copy_(0, with_padding_last(windows.queries, queries), attended)
      .slice(0, 0, -1);
}

}  // namespace herdmask
