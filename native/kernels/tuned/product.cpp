#include "kernels/tuned/product.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include <omp.h>

#include "kernels/tuned/onednn.h"
#include "kernels/tuned/processor.h"
#include "kernels/tuned/scratch.h"

namespace herdmask::tuned {
namespace {

using dnnl::memory;
using Type = memory::data_type;
using Layout = memory::format_tag;

/// oneDNN compiles a kernel for each shape. These few serve every image and window size.
constexpr std::array<std::int64_t, 5> row_counts{8, 24, 48, 96, Product::block_rows};

std::int64_t fitting_row_count(std::int64_t rows) {
  return *std::ranges::lower_bound(row_counts, rows);
}

/// Hides the other threads from oneDNN, as each of ours runs products of its own.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  ~OneThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

struct Types {
  Type input;
  Type weight;
  Type output;
};

Types types_of(Precision precision) {
  if (precision == Precision::int8) return {Type::u8, Type::s8, Type::s32};
  const Type type = precision == Precision::bfloat16 ? Type::bf16 : Type::f32;
  return {type, type, Type::f32};
}

dnnl::matmul::primitive_desc plan(std::int64_t rows, const memory::desc& weights, Types types) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const memory::dims shape = weights.get_dims();
  return {engine(), memory::desc({rows, shape[0]}, types.input, Layout::ab), weights,
          memory::desc({rows, shape[1]}, types.output, Layout::ab), attributes};
}

}  // namespace

struct Product::Packed {
  /// A compiled product of one row count.
  struct Kernel {
    std::once_flag compiled;
    dnnl::matmul matmul;
    memory::desc input;
    memory::desc output;
    memory::desc workspace;
    /// Kernels with one key have the same three descriptions.
    std::array<std::int64_t, 5> key{};

    /// Making these anew would take as long as a small product does.
    [[nodiscard]] const std::array<memory, 3>& views_of_thread() const {
      thread_local std::map<decltype(key), std::array<memory, 3>> views;
      const auto [found, is_new] = views.try_emplace(key);
      const auto view = [](const memory::desc& shape) {
        return memory(shape, engine(), DNNL_MEMORY_NONE);
      };
      if (is_new) found->second = {view(input), view(output), view(workspace)};
      return found->second;
    }
  };

  Types types;
  memory weights;
  std::array<Kernel, row_counts.size()> kernels;

  /// Both buffers have room for fitting_row_count(rows).
  void multiply(void* input, std::int64_t rows, void* output) {
    const auto* enough = std::ranges::lower_bound(row_counts, rows);
    Kernel& kernel = kernels[enough - row_counts.begin()];
    const OneThread alone;
    std::call_once(kernel.compiled, [&] {
      const auto chosen = plan(*enough, weights.get_desc(), types);
      kernel.matmul = dnnl::matmul(chosen);
      kernel.input = chosen.src_desc();
      kernel.output = chosen.dst_desc();
      kernel.workspace = chosen.scratchpad_desc();
      const memory::dims shape = weights.get_desc().get_dims();
      kernel.key = {*enough, shape[0], shape[1], static_cast<std::int64_t>(types.input),
                    static_cast<std::int64_t>(kernel.workspace.get_size())};
    });
    thread_local Scratch scratch;
    const auto& [source, target, workspace] = kernel.views_of_thread();
    source.set_data_handle(input);
    target.set_data_handle(output);
    workspace.set_data_handle(scratch.room<char>(kernel.workspace.get_size()));
    const std::array<dnnl_exec_arg_t, 4> arguments{{{DNNL_ARG_SRC, source.get()},
                                                    {DNNL_ARG_WEIGHTS, weights.get()},
                                                    {DNNL_ARG_DST, target.get()},
                                                    {DNNL_ARG_SCRATCHPAD, workspace.get()}}};
    dnnl::error::wrap_c_api(dnnl_primitive_execute(kernel.matmul.get(), stream().get(),
                                                   arguments.size(), arguments.data()),
                            "a matrix product failed");
  }
};

Product::Product(Rows weight, const float* bias, Precision precision)
    : precision_(precision), inputs_(weight.width), bias_(bias, bias + weight.count) {
  const memory::dims shape{inputs(), outputs()};
  memory plain({shape, Type::f32, memory::dims{1, weight.stride}}, engine(), weight.data);
  if (precision == Precision::int8) {
    plain = memory({shape, Type::s8, Layout::ba}, engine());
    auto* bytes = static_cast<std::int8_t*>(plain.get_data_handle());
    steps_.resize(outputs());
    sums_.resize(outputs());
    quantize_signed(weight, bytes, steps_.data(), sums_.data());
    if (!processor().packs_int8 && inputs() % ByteWeights::multiple == 0 &&
        outputs() % ByteWeights::multiple == 0) {
      byte_weights_ = std::make_unique<ByteWeights>(bytes, outputs(), inputs());
      return;
    }
  }
  const OneThread alone;
  packed_ = std::make_unique<Packed>();
  packed_->types = types_of(precision);
  const memory::desc any_layout(shape, packed_->types.weight, Layout::any);
  packed_->weights = memory(plan(block_rows, any_layout, packed_->types).weights_desc(), engine());
  dnnl::reorder(plain, packed_->weights).execute(stream(), plain, packed_->weights);
}

Product::~Product() = default;

void Product::apply(Rows in, Activation activation, Rows out) const {
  thread_local Scratch input_scratch;
  thread_local Scratch product_scratch;
  const std::int64_t most_rows = fitting_row_count(std::min(in.count, block_rows));
  void* input = input_scratch.room<float>(most_rows * inputs());
  void* products = product_scratch.room<float>(most_rows * outputs());
  std::array<RowScale, block_rows> scales;
  const Epilogue epilogue{bias_.data(), steps_.data(), sums_.data(), activation};

  for (std::int64_t first = 0; first < in.count; first += block_rows) {
    const Rows block = in.part(first, std::min(block_rows, in.count - first));
    const std::int64_t spare_rows = fitting_row_count(block.count) - block.count;
    void* source = input;
    if (precision_ == Precision::int8) {
      quantize(block, processor().vnni ? 255 : 127, static_cast<std::uint8_t*>(input),
               scales.data());
    } else if (precision_ == Precision::bfloat16) {
      to_bfloat16(block, static_cast<std::uint16_t*>(input));
    } else if (spare_rows == 0 && block.stride == block.width) {
      source = block.data;
    } else {
      auto* copy = static_cast<float*>(input);
      for (std::int64_t r = 0; r < block.count; ++r) copy = std::copy_n(block[r], inputs(), copy);
      // Stale bytes could read as denormal numbers, which are slow to multiply.
      std::fill_n(copy, spare_rows * inputs(), 0.0F);
    }
    if (byte_weights_) {
      byte_weights_->multiply(source, block.count, products);
    } else {
      packed_->multiply(source, block.count, products);
    }
    finish_products(products, precision_ == Precision::int8 ? scales.data() : nullptr, epilogue,
                    out.part(first, block.count));
  }
}

}  // namespace herdmask::tuned
