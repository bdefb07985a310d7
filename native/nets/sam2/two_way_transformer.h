#pragma once

#include <array>

#include "kernels/chain.h"
#include "nets/weights.h"

namespace herdmask::sam2 {

/// Lets prompt tokens and image tokens attend to each other.
class TwoWayTransformer {
 public:
  TwoWayTransformer(const Runtime& runtime, const Weights& weights);

  struct State {
    Tensor prompt;
    Tensor image;
  };

  /// `positions` are the image tokens'. The prompt tokens as given serve as their own.
  State operator()(State state, const Tensor& positions) const;

 private:
  /// Queries and keys have positions added and values do not. `finish` adds the result to the
  /// tokens that asked.
  struct Attention {
    Chain query;
    Chain key;
    Chain value;
    Chain finish;
  };
  struct Layer {
    Attention among_prompt;
    Attention prompt_to_image;
    Attention image_to_prompt;
  };

  Runtime runtime_;
  std::array<Layer, 2> layers_;
  Attention last_;
};

}  // namespace herdmask::sam2
