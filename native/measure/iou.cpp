#include "measure/iou.h"

#include <cmath>

#include "geometry/depth.h"
#include "geometry/difference.h"

namespace herdmask {
namespace {

/// The pixels of `region` that differ from their right, lower or lower-right neighbour.
cv::Mat1b boundary(const Mask& mask, cv::Rect region) {
  cv::Mat1b wide = mask.crop(region + cv::Size(1, 1));
  // Repeating the image's last row and column keeps its border from counting as a boundary.
  const auto [width, height] = region.size();
  if (region.br().x == mask.image_size().width) wide.col(width - 1).copyTo(wide.col(width));
  if (region.br().y == mask.image_size().height) wide.row(height - 1).copyTo(wide.row(height));
  const auto shifted = [&](int x, int y) { return wide(cv::Rect({x, y}, region.size())); };
  const cv::Mat1b here = shifted(0, 0);
  return (here ^ shifted(1, 0)) | (here ^ shifted(0, 1)) | (here ^ shifted(1, 1));
}

double share_within(const cv::Mat1b& points, const cv::Mat1b& of, double radius) {
  const cv::Mat1f distance = distance_to_zero(~of);
  return static_cast<double>(cv::countNonZero(points & (distance <= radius))) /
         cv::countNonZero(points);
}

}  // namespace

double iou(const Mask& a, const Mask& b, const Mask& ignored) {
  const Mask first = without(a, ignored);
  const Mask second = without(b, ignored);
  const std::int64_t both = overlap(first, second);
  const std::int64_t either = first.area() + second.area() - both;
  return either == 0 ? 1 : static_cast<double>(both) / static_cast<double>(either);
}

double boundary_f(const Mask& truth, const Mask& predicted) {
  if (truth.empty() && predicted.empty()) return 1;
  const cv::Size size = (truth.empty() ? predicted : truth).image_size();
  const cv::Rect region =
      ((truth.box() | predicted.box()) - cv::Point(1, 1) + cv::Size(1, 1)) & cv::Rect({}, size);
  const cv::Mat1b true_edge = boundary(truth, region);
  const cv::Mat1b predicted_edge = boundary(predicted, region);
  const int edges = cv::hasNonZero(true_edge) + cv::hasNonZero(predicted_edge);
  if (edges < 2) return edges == 0 ? 1 : 0;

  const double radius = std::ceil(0.008 * std::hypot(size.width, size.height));
  const double precision = share_within(predicted_edge, true_edge, radius);
  const double recall = share_within(true_edge, predicted_edge, radius);
  return precision + recall == 0 ? 0 : 2 * precision * recall / (precision + recall);
}

}  // namespace herdmask
