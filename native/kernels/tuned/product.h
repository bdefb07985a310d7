#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/precision.h"
#include "kernels/tuned/byte_weights.h"
#include "kernels/tuned/rows.h"

namespace herdmask::tuned {

/// A linear layer whose weights oneDNN has packed once, applied by the calling thread alone.
/// In int8, each output's weights and each input row have a scale of their own, so a row's result
/// does not depend on its neighbours.
class Product {
 public:
  /// The most rows that one matrix product takes. Callers do best to give a half or a quarter
  /// of it, or any multiple.
  static constexpr std::int64_t block_rows = 192;

  /// `weight` is [outputs, inputs].
  Product(Rows weight, const float* bias, Precision precision);
  ~Product();

  [[nodiscard]] std::int64_t inputs() const { return inputs_; }
  [[nodiscard]] std::int64_t outputs() const { return std::ssize(bias_); }

  /// `out` must not overlap `in`.
  void apply(Rows in, Activation activation, Rows out) const;

 private:
  struct Packed;

  Precision precision_;
  std::int64_t inputs_;
  std::vector<float> bias_;
  std::vector<float> steps_;
  std::vector<float> sums_;
  /// One of the two.
  std::unique_ptr<Packed> packed_;
  std::unique_ptr<ByteWeights> byte_weights_;
};

}  // namespace herdmask::tuned
