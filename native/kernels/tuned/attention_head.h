#pragma once

#include <cstdint>
#include <span>

#include "kernels/precision.h"
#include "kernels/tuned/scratch.h"

namespace herdmask::tuned {

/// One head's keys and values in one window, packed for the vector units.
///
/// Queries meet the keys a chunk at a time, with a running softmax, so no score matrix is ever
/// held whole. oneDNN's products cost too much to start for windows of 16 keys or heads 16 deep,
/// and would pack the keys again for every block of queries.
struct AttentionHead {
  Precision precision = Precision::float32;
  std::int64_t depth = 0;
  std::int64_t value_depth = 0;
  std::int64_t keys = 0;
  Scratch memory;

  /// The last key and value count `last_repeats` times.
  void pack(std::span<const float* const> key_rows, std::span<const float* const> value_rows,
            std::int64_t last_repeats);

  /// Any number of threads may call this at once.
  void attend(std::span<const float* const> query_rows, std::span<float* const> out_rows) const;

  /// Where pack() put things in `memory`.
  struct Packed {
    std::int32_t* keys = nullptr;    ///< [chunk][depth in words][key]
    std::int32_t* values = nullptr;  ///< [keys in words][value depth]
    float* key_bias = nullptr;
    float* key_steps = nullptr;
    float* key_sums = nullptr;
    float* value_means = nullptr;
    float* value_steps = nullptr;
  } packed;
};

}  // namespace herdmask::tuned
