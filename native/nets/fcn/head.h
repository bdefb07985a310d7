#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nets/conv.h"

namespace herdmask::fcn {

/// The stride of all the head's maps but the foreground.
inline constexpr std::int64_t token_pixels = 16;

/// One of a backbone's maps.
struct Level {
  std::int64_t channels = 0;
  std::int64_t stride = 0;
};

/// What the head predicts, each float32 [batch, channels, height, width].
struct Maps {
  Tensor foreground;  ///< A logit, at the finest level's stride.
  Tensor core;        ///< A logit: how near a token is to the middle of its animal.
  /// Eight distances in tokens, to the sides of the animal's box and of its box turned by 45
  /// degrees: see Octagon. The second box tells apart neighbours that lie aslant.
  Tensor reach;
  Tensor classes;  ///< Logits, or undefined if there is only one class.
};

/// The cattle paper's multi-level head. Enlarging every level and fusing them with one layer is
/// the same as scoring each at its own stride and adding the enlarged scores, which costs far less.
/// A small U-shaped trunk adds what separates animals.
class Head {
 public:
  /// `levels` run from the finest, whose stride is 8 or less.
  Head(const Scope& scope, std::vector<Level> levels, std::int64_t classes);

  Maps operator()(std::span<const Tensor> maps) const;

  /// Untrained tensors for a number of classes, under a head's scope.
  static Conv classifier(const Scope& scope, std::span<const Level> levels, std::int64_t classes);

 private:
  struct Side {
    Conv reduce;
    Conv score;
  };

  [[nodiscard]] Tensor trunk(const Tensor& joined) const;

  std::vector<Level> levels_;
  std::vector<Side> sides_;  ///< For the levels finer than a token.
  std::vector<Conv> trunk_;
  std::optional<Conv> classifier_;
};

}  // namespace herdmask::fcn
