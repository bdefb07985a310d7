#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/key_frame.h"
#include "engine/one_shot.h"

namespace herdmask {

/// The head's look over a whole frame.
class Survey {
 public:
  /// `whole` is used if it is there and of the view's size.
  Survey(const Eyes& eyes, const Image& image, const View& view,
         const std::optional<Encoding>& whole);

  /// None if the head works alone.
  [[nodiscard]] const std::optional<Encoding>& encoding() const { return encoding_; }

  /// The share of a shape that the head takes for an animal.
  [[nodiscard]] float support(const Shape& shape) const;

  /// The likely animals that are none of `known`, the surest first. Only those whose rough shape
  /// is `wanted` are outlined, as that is the costly part.
  [[nodiscard]] std::vector<Shape> strangers(std::span<const Mask> known,
                                             const std::function<bool(const Shape&)>& wanted) const;

 private:
  const Networks* networks_;
  cv::Size frame_size_;
  std::optional<Encoding> encoding_;
  Opinion opinion_;
};

/// A mask that a network found, with its score.
Shape found_shape(const Mask& mask, float score);

}  // namespace herdmask
