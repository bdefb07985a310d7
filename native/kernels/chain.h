#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/runtime.h"
#include "kernels/tensor.h"
#include "kernels/tuned/rows.h"

namespace herdmask {

namespace tuned {
class Product;
}

/// A layer's weight and bias: [out, in] and [out] for a linear layer, [width] for a norm.
struct Affine {
  Tensor weight;
  Tensor bias;
};

/// Layers that treat each row of a matrix alone, declared once and run as one kernel: on a
/// processor, each block of rows passes through all of them while it is in the cache.
///
///     Chain mlp = Chain(runtime).keep().norm(n).linear(up, gelu).linear(down).add_kept();
///
/// A layer narrower than the row applies to each part of the row in turn.
class Chain {
 public:
  enum class Kind { linear, norm, keep, add_kept, add, rotate, pool };

  struct Step {
    Kind kind;
    Affine affine;
    Activation activation = Activation::none;
    float epsilon = 0;
    std::int64_t count = 0;  ///< The columns to rotate, or the parts to pool.
    std::shared_ptr<const tuned::Product> product;  ///< A linear layer's packed weights.
  };

  Chain() = default;
  explicit Chain(const Runtime& runtime) : runtime_(runtime) {}

  Chain& linear(const Affine& layer, Activation activation = Activation::none);
  Chain& norm(const Affine& layer, float epsilon, Activation activation = Activation::none);
  /// Remembers the rows as they are now, for add_kept().
  Chain& keep();
  Chain& add_kept();
  /// Adds the next of the call's operands.
  Chain& add(Activation activation = Activation::none);
  /// Rotary positions on the first `columns`. The next operand holds cosines, then as many sines;
  /// in each part of that width, column i turns with column i + width / 2.
  Chain& rotate(std::int64_t columns);
  /// Cuts the row into equal parts and takes their maximum.
  Chain& pool(std::int64_t parts);

  /// Takes [rows, width] matrices whose rows are each contiguous.
  Tensor operator()(const Tensor& input, at::TensorList operands = {}) const;

 private:
  Chain& then(Step step);

  Runtime runtime_;
  std::vector<Step> steps_;
};

}  // namespace herdmask
