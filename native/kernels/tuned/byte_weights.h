#pragma once

#include <cstdint>

#include "kernels/tuned/scratch.h"

namespace herdmask::tuned {

/// Packed int8 weights for AVX2 without VNNI. There oneDNN has no packed form: it packs the
/// weights again in every call, which for a block of rows takes far longer than the product.
class ByteWeights {
 public:
  /// `bytes` is [outputs, inputs], both multiples of `multiple`.
  ByteWeights(const std::int8_t* bytes, std::int64_t outputs, std::int64_t inputs);

  static constexpr std::int64_t multiple = 16;

  /// Both buffers are aligned, and have room for `rows` rounded up to a multiple of eight.
  void multiply(void* input, std::int64_t rows, void* output) const;

 private:
  std::int64_t outputs_;
  std::int64_t words_;
  Scratch memory_;
  std::int32_t* panels_;  ///< [outputs / multiple][words][multiple]
};

}  // namespace herdmask::tuned
