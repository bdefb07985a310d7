#pragma once

#include <span>

#include "kernels/chain.h"
#include "nets/sam2/features.h"
#include "nets/weights.h"

namespace herdmask::sam2 {

struct Point {
  /// In the order of the weights.
  enum Kind { negative, positive, top_left, bottom_right, none };

  float x = 0;  ///< As a share of the encoded image's width.
  float y = 0;
  Kind kind = none;
};

class PromptEncoder {
 public:
  PromptEncoder(const Runtime& runtime, const Weights& weights);

  /// A token for each point, and the blank one that ends every prompt.
  [[nodiscard]] Tensor tokens(std::span<const Point> points) const;
  /// Adds a mask to the region's rows. `logits` is [4 * height, 4 * width], or undefined for none.
  [[nodiscard]] Tensor add_mask(const Tensor& rows, const Tensor& logits) const;
  /// The same encoding as the points', for the centre of each token.
  [[nodiscard]] Tensor positions(const Region& region) const;

 private:
  at::Device device_;
  Tensor rates_;  ///< [2, 128], on the processor.
  Tensor kinds_;  ///< [5, 256], on the processor.
  Tensor no_mask_;
  Chain embed_mask_;
};

}  // namespace herdmask::sam2
