#pragma once

#include "geometry/mask.h"

namespace herdmask {

/// `rough` is within 5%, and several times as fast.
enum class Distances { exact, rough };

/// Each pixel's distance to the nearest zero. The same input always gives the same bits.
cv::Mat1f distance_to_zero(const cv::Mat1b& pixels, Distances kind = Distances::exact);

/// The middle of the cell that is furthest from any zero, if `cells` cover `area` of an image.
cv::Point2f deepest_point(const cv::Mat1b& cells, cv::Rect2f area);

/// A point of the mask that is about as far from its edge as any.
cv::Point2f innermost(const Mask& mask);

}  // namespace herdmask
