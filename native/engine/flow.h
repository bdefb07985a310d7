#pragma once

#include <opencv2/core.hpp>

#include "engine/shape.h"
#include "engine/view.h"

namespace herdmask {

/// Where each pixel of one frame is in another, within a view.
class Flow {
 public:
  /// The view's part of a frame, at the flow's scale and with its lighting evened out.
  static cv::Mat1b picture(const cv::Mat1b& grey, const View& view);

  /// Both are pictures of `view`.
  Flow(const cv::Mat1b& here, const cv::Mat1b& there, const View& view);

  /// Whether the two pictures are the same but for noise, as with a fixed camera on resting
  /// animals.
  [[nodiscard]] bool still() const { return still_; }
  /// A shape of the other frame as it would be in this one.
  [[nodiscard]] Shape carry(const Shape& shape) const;
  /// The same, without those that vanish.
  [[nodiscard]] Shapes carry(const Shapes& shapes) const;
  /// Whether what `shape` covers in this frame could be seen in the other as well.
  [[nodiscard]] bool explains(const Shape& shape) const;

  /// Mixes what two flows of one view carry here, trusting each where its pictures match.
  /// `share` is that of the second, all else being equal.
  static Shape blend(const Flow& first, const Shape& first_carried, const Flow& second,
                     const Shape& second_carried, float share);

 private:
  /// The pixels of the pictures that cover a part of the frame, and the reverse.
  [[nodiscard]] cv::Rect pixels_of(cv::Rect2f part) const;
  [[nodiscard]] cv::Rect2f part_of(cv::Rect pixels) const;

  cv::Rect2f area_;
  bool still_ = false;
  cv::Mat2f sources_;   ///< In the other picture's pixels.
  cv::Mat1b mismatch_;  ///< In grey levels.
};

}  // namespace herdmask
