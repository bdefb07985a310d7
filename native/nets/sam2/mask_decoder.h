#pragma once

#include <array>
#include <span>

#include "nets/sam2/features.h"
#include "nets/sam2/prompt_encoder.h"
#include "nets/sam2/two_way_transformer.h"

namespace herdmask::sam2 {

/// The decoder's four masks: the main one, then three readings of an ambiguous prompt.
struct Decoded {
  Tensor logits;  ///< [4, 4 * height, 4 * width] over the region, on the processor.
  std::array<float, 4> quality{};  ///< Each mask's estimated IoU.
  float presence = 0;              ///< A logit: above zero if the animal is there at all.
  Tensor tokens;                   ///< [4, 256]: each mask's output token.

  [[nodiscard]] int best_reading() const;
  /// The main mask, unless a slight change of threshold would move it; then the best reading.
  [[nodiscard]] int steady_mask() const;
};

/// The prompt encoder and the mask decoder, on any region of an image.
class MaskDecoder {
 public:
  MaskDecoder(const Runtime& runtime, const Weights& weights);

  /// For a still image. `mask` holds logits over the region, or is undefined.
  Decoded operator()(const Features& features, const Region& region, std::span<const Point> points,
                     const Tensor& mask = {}) const;
  /// The same, with `rows` in place of the region's coarse features.
  [[nodiscard]] Decoded decode(const Tensor& rows, const Features& features, const Region& region,
                               std::span<const Point> points, const Tensor& mask = {}) const;

 private:
  PromptEncoder prompts_;
  TwoWayTransformer transformer_;
  Tensor no_memory_;
  Tensor output_tokens_;  ///< Presence, quality, and the four masks.
  Chain upscale_;
  std::array<Chain, 6> heads_;  ///< One for each output token.
};

/// The three-layer network that SAM puts on an output token.
Chain token_head(const Runtime& runtime, const Weights& weights);

}  // namespace herdmask::sam2
