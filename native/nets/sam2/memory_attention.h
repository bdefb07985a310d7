#pragma once

#include <array>
#include <vector>

#include "kernels/chain.h"
#include "nets/sam2/positions.h"
#include "nets/weights.h"

namespace herdmask::sam2 {

/// What a frame attends to for one animal. Ages count the tracker's own steps, from 1.
struct Recollection {
  /// Ages run to `oldest_memory`; a labelled frame has the age `labelled` however old it is.
  static constexpr int oldest_memory = 6;
  static constexpr int labelled = 7;
  /// Pointers of tracked frames go back this far, and their ages are shares of it.
  static constexpr int oldest_pointer = 15;

  struct Memory {
    int age;
    Places places;
    Tensor values;  ///< From the MemoryEncoder.
  };

  std::vector<Memory> memories;
  std::vector<std::pair<int, Tensor>> pointers;
};

/// Conditions a region of a frame on an animal's memories.
class MemoryAttention {
 public:
  MemoryAttention(const Runtime& runtime, const Weights& weights);

  /// Rows for MaskDecoder::decode.
  Tensor operator()(const Features& features, const Region& region, const Recollection& past) const;

 private:
  struct Layer {
    Chain project;  ///< Queries, keys and values among the frame's tokens.
    Chain merge;
    Chain ask;  ///< Queries to the memory.
    Chain memory_keys;
    Chain finish;
  };

  Runtime runtime_;
  std::array<Layer, 4> layers_;
  Tensor memory_ages_;
  Chain pointer_ages_;
};

}  // namespace herdmask::sam2
