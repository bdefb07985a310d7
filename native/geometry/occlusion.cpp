#include "geometry/occlusion.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>

namespace herdmask {
namespace {

bool in_pieces(const Mask& mask) {
  cv::Mat labels;
  cv::Mat1i stats;
  cv::Mat centres;
  const int count = cv::connectedComponentsWithStats(mask.pixels(), labels, stats, centres);
  int largest = 0;
  for (int i = 1; i < count; ++i) largest = std::max(largest, stats(i, cv::CC_STAT_AREA));
  return largest < 0.95 * mask.area();
}

}  // namespace

bool OcclusionJudge::occluded(const Mask& mask) {
  if (mask.empty()) return false;
  // The usual area sinks slowly, so that an animal that turns or walks away is soon usual again.
  usual_area_ = std::max<double>(mask.area(), 0.98 * usual_area_);
  const cv::Rect inner(cv::Point(1, 1), mask.image_size() - cv::Size(2, 2));
  const bool whole_in_view = (mask.box() & inner) == mask.box();
  return in_pieces(mask) || (whole_in_view && mask.area() < 0.6 * usual_area_);
}

}  // namespace herdmask
