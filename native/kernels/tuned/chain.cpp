#include <algorithm>
#include <array>

#include <ATen/ops/empty.h>
#include <omp.h>

#include "kernels/parallel.h"
#include "kernels/tuned/kernels.h"
#include "kernels/tuned/product.h"
#include "kernels/tuned/scratch.h"

namespace herdmask::tuned {
namespace {

using Kind = Chain::Kind;

constexpr std::int64_t cached_floats = 75'000;

/// The width of a step's rows, given that of the rows before it.
std::int64_t width_after(const Chain::Step& step, std::int64_t width) {
  const auto parts_of = [&](std::int64_t part) {
    TORCH_CHECK(width % part == 0, "a layer of width ", part, " does not fit rows of ", width);
    return width / part;
  };
  if (step.kind == Kind::linear) return parts_of(step.product->inputs()) * step.product->outputs();
  if (step.kind == Kind::norm) parts_of(step.affine.weight.size(0));
  return step.kind == Kind::pool ? parts_of(step.count) : width;
}

/// Each row cut into rows of `width`.
Rows in_parts(Rows rows, std::int64_t width) {
  if (rows.width == width) return rows;
  TORCH_CHECK(rows.stride == rows.width);
  return {rows.data, rows.count * (rows.width / width), width, width};
}

void run_block(std::span<const Chain::Step> steps, Rows x, std::span<const Rows> operands,
               std::int64_t first, std::int64_t widest, Rows result) {
  // One buffer may hold the kept rows, and a linear layer needs two more.
  thread_local std::array<Scratch, 3> scratch;
  const Rows input = x;
  Rows kept;
  auto operand = operands.begin();
  const auto next_operand = [&] { return (operand++)->part(first, x.count); };
  const auto target_of = [&](const Chain::Step& step) -> float* {
    if (&step == &steps.back()) return result.data;
    if (step.kind != Kind::linear && x.data != input.data && x.data != kept.data) return x.data;
    for (Scratch& buffer : scratch) {
      auto* data = buffer.room<float>(x.count * widest);
      if (data != x.data && data != kept.data) return data;
    }
    return nullptr;
  };

  for (const Chain::Step& step : steps) {
    if (step.kind == Kind::keep) {
      kept = x;
      continue;
    }
    const std::int64_t width = width_after(step, x.width);
    const Rows y{target_of(step), x.count, width, width};
    if (step.kind == Kind::linear) {
      step.product->apply(in_parts(x, step.product->inputs()), step.activation,
                          in_parts(y, step.product->outputs()));
    } else if (step.kind == Kind::norm) {
      const auto& [weight, bias] = step.affine;
      normalize(in_parts(x, weight.size(0)), weight.const_data_ptr<float>(),
                bias.const_data_ptr<float>(), step.epsilon, step.activation,
                in_parts(y, weight.size(0)));
    } else if (step.kind == Kind::rotate) {
      rotate(x, next_operand(), step.count, y);
    } else if (step.kind == Kind::pool) {
      pool(x, y);
    } else {
      const Rows other = step.kind == Kind::add ? next_operand() : kept;
      TORCH_CHECK(other.width == width, "cannot add rows of ", other.width, " to rows of ", width);
      add(x, other, step.activation, y);
    }
    x = y;
  }
}

}  // namespace

std::shared_ptr<const Product> pack(const Affine& layer, Precision precision) {
  return std::make_shared<Product>(rows_of(layer.weight.contiguous()),
                                   layer.bias.contiguous().const_data_ptr<float>(), precision);
}

Tensor run(std::span<const Chain::Step> steps, const Tensor& input, at::TensorList operands) {
  const Rows in = rows_of(input);
  std::vector<Rows> operand_rows;
  for (const Tensor& operand : operands) {
    operand_rows.push_back(rows_of(operand));
    TORCH_CHECK(operand.size(0) == in.count);
  }
  std::int64_t width = in.width;
  std::int64_t widest = width;
  for (const Chain::Step& step : steps) {
    width = width_after(step, width);
    widest = std::max(widest, width);
  }

  Tensor output = at::empty({in.count, width}, input.options());
  const Rows out = rows_of(output);
  // As many rows as keep the widest step in the second-level cache, and the threads evenly busy.
  std::int64_t block_rows = Product::block_rows;
  const std::int64_t least_blocks = omp_in_parallel() ? 1 : 8 * omp_get_max_threads();
  while (block_rows > Product::block_rows / 4 &&
         (block_rows * widest > cached_floats || in.count < least_blocks * block_rows)) {
    block_rows /= 2;
  }
  for_each_task(divide_up(in.count, block_rows), [&](std::int64_t block) {
    const std::int64_t first = block * block_rows;
    const std::int64_t count = std::min(block_rows, in.count - first);
    run_block(steps, in.part(first, count), operand_rows, first, widest, out.part(first, count));
  });
  return output;
}

}  // namespace herdmask::tuned
