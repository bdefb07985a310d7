#pragma once

#include <optional>
#include <vector>

#include <opencv2/core.hpp>

#include "geometry/mask.h"

namespace herdmask {

// Coordinates are pixels from the top left. Pixel (x, y) covers x..x+1 and y..y+1, so its centre
// is (x + 0.5, y + 0.5) and an image's far corner is (width, height).

struct Click {
  cv::Point2f at;
  bool positive = true;

  /// The pixel clicked. A click on the image's far edge belongs to the last pixel.
  [[nodiscard]] cv::Point pixel(cv::Size image_size) const;

  bool operator==(const Click&) const = default;
};

/// What a person gave to point out one animal.
struct Prompt {
  /// Order counts among the positive clicks and among the negative ones, but not between them.
  std::vector<Click> clicks;
  std::optional<cv::Rect2f> box;
  /// An outline for the clicks to correct.
  std::optional<Mask> mask;

  /// Throws InputError unless the prompt makes sense on an image of this size.
  void check(cv::Size image_size) const;
};

}  // namespace herdmask
