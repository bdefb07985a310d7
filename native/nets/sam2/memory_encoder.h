#pragma once

#include <array>

#include "kernels/chain.h"
#include "nets/sam2/features.h"
#include "nets/weights.h"

namespace herdmask::sam2 {

/// Merges an animal's mask with the frame's features, and sums a mask token up as a pointer.
class MemoryEncoder {
 public:
  MemoryEncoder(const Runtime& runtime, const Weights& weights);

  /// `mask` is [16 * height, 16 * width] over the region, from 0 to 1. Gives [tokens, 64].
  Tensor operator()(const Features& features, const Region& region, const Tensor& mask) const;

  /// [1, 256], from one of Decoded::tokens and the presence that came with it.
  [[nodiscard]] Tensor pointer(const Tensor& token, float presence) const {
    return presence > 0 ? pointer_(token.view({1, -1})) : no_pointer_;
  }
  /// A given mask, sized as above, as the decoder's mask prompt.
  [[nodiscard]] Tensor as_prompt(const Tensor& mask) const;

 private:
  struct Fuser {
    Affine depthwise;
    Chain mix;
  };

  at::Device device_;
  std::array<Chain, 4> downsample_;
  Chain merge_;
  std::array<Fuser, 2> fusers_;
  Chain pointer_;
  Tensor no_pointer_;
  Affine prompt_;
};

}  // namespace herdmask::sam2
