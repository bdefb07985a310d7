#include <algorithm>
#include <vector>

#include <ATen/ops/empty.h>
#include <omp.h>

#include "kernels/parallel.h"
#include "kernels/tuned/attention_head.h"
#include "kernels/tuned/kernels.h"

namespace herdmask::tuned {
namespace {

/// With fewer queries, keys or dimensions than this, scaling to bytes costs more than it saves.
constexpr std::int64_t least_for_int8 = 96;
constexpr std::int64_t queries_per_task = 64;

/// The row numbers of each window.
class Members {
 public:
  Members(const Tensor& numbers, std::int64_t rows_a_window)
      : numbers_(numbers.defined() ? numbers.const_data_ptr<std::int64_t>() : nullptr),
        size_(numbers.defined() ? numbers.size(1) : rows_a_window) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Lists one head's part of the rows from member `first` to before `last`, without padding.
  template <class Pointer>
  void list(Rows rows, std::int64_t window, std::int64_t first, std::int64_t last,
            std::vector<Pointer>& list) const {
    list.clear();
    for (std::int64_t member = first; member < last; ++member) {
      const std::int64_t place = window * size_ + member;
      const std::int64_t row = numbers_ != nullptr ? numbers_[place] : place;
      if (row >= 0) list.push_back(rows[row]);
    }
  }

 private:
  const std::int64_t* numbers_;
  std::int64_t size_;
};

}  // namespace

Tensor attend(const Runtime& runtime, const Tensor& queries, const Tensor& keys,
              const Tensor& values, std::int64_t heads, const Windows& windows) {
  TORCH_CHECK(queries.size(1) == keys.size(1) && keys.size(0) == values.size(0));
  Tensor output = at::empty({queries.size(0), values.size(1)}, queries.options());
  const Rows query_rows = rows_of(queries);
  const Rows key_rows = rows_of(keys);
  const Rows value_rows = rows_of(values);
  const Rows out_rows = rows_of(output);
  const Members askers(windows.queries, query_rows.count / windows.count);
  const Members answerers(windows.keys, key_rows.count / windows.count);
  const std::int64_t depth = key_rows.width / heads;
  const std::int64_t value_depth = value_rows.width / heads;
  const bool large = std::min({askers.size(), answerers.size(), 2 * depth}) >= least_for_int8;
  const Precision precision = large ? runtime.precision : runtime.careful().precision;

  // A unit is one head in one window.
  const auto pack = [&](std::int64_t unit, AttentionHead& head) {
    thread_local std::vector<const float*> key_list;
    thread_local std::vector<const float*> value_list;
    const std::int64_t key_column = unit % heads * depth;
    const std::int64_t value_column = unit % heads * value_depth;
    answerers.list(key_rows.columns(key_column, depth), unit / heads, 0, answerers.size(),
                   key_list);
    answerers.list(value_rows.columns(value_column, value_depth), unit / heads, 0, answerers.size(),
                   value_list);
    const std::int64_t padding = answerers.size() - std::ssize(key_list);
    if (padding > 0) {
      key_list.push_back(windows.padding_key.const_data_ptr<float>() + key_column);
      value_list.push_back(windows.padding_value.const_data_ptr<float>() + value_column);
    }
    head.precision = precision;
    head.depth = depth;
    head.value_depth = value_depth;
    head.pack(key_list, value_list, std::max<std::int64_t>(padding, 1));
  };
  const auto ask = [&](std::int64_t unit, const AttentionHead& head, std::int64_t first,
                       std::int64_t last) {
    thread_local std::vector<const float*> query_list;
    thread_local std::vector<float*> out_list;
    askers.list(query_rows.columns(unit % heads * depth, depth), unit / heads, first, last,
                query_list);
    askers.list(out_rows.columns(unit % heads * value_depth, value_depth), unit / heads, first,
                last, out_list);
    head.attend(query_list, out_list);
  };

  const std::int64_t units = heads * windows.count;
  if (units >= 4 * omp_get_max_threads() || omp_in_parallel()) {
    for_each_task(units, [&](std::int64_t unit) {
      thread_local AttentionHead head;
      pack(unit, head);
      ask(unit, head, 0, askers.size());
    });
    return output;
  }
  // Too few units to go round, so threads share each one's queries.
  thread_local std::vector<AttentionHead> heads_of_caller;
  std::vector<AttentionHead>& shared = heads_of_caller;
  shared.resize(std::max<std::size_t>(shared.size(), units));
  for_each_task(units, [&](std::int64_t unit) { pack(unit, shared[unit]); });
  const std::int64_t blocks = divide_up(askers.size(), queries_per_task);
  for_each_task(units * blocks, [&](std::int64_t task) {
    const std::int64_t first = task % blocks * queries_per_task;
    ask(task / blocks, shared[task / blocks], first,
        std::min(askers.size(), first + queries_per_task));
  });
  return output;
}

}  // namespace herdmask::tuned
