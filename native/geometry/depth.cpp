#include "geometry/depth.h"

#include <algorithm>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask {

cv::Mat1f distance_to_zero(const cv::Mat1b& pixels, Distances kind) {
  // Intel's distances differ in their last bit from call to call. The switch is the thread's own.
  cv::ipp::setUseIPP(false);
  cv::Mat1f distance;
  cv::distanceTransform(pixels, distance, cv::DIST_L2,
                        kind == Distances::exact ? cv::DIST_MASK_PRECISE : cv::DIST_MASK_3);
  return distance;
}

cv::Point2f deepest_point(const cv::Mat1b& cells, cv::Rect2f area) {
  cv::Point deepest;
  cv::minMaxLoc(distance_to_zero(cells, Distances::rough), nullptr, nullptr, nullptr, &deepest);
  return {area.x + (deepest.x + 0.5F) / cells.cols * area.width,
          area.y + (deepest.y + 0.5F) / cells.rows * area.height};
}

cv::Point2f innermost(const Mask& mask) {
  const int step = 1 + std::min(mask.box().width, mask.box().height) / 256;
  const cv::Size size = mask.box().size() / step + cv::Size(3, 3);
  const cv::Rect region(mask.box().tl() - cv::Point(step, step), size * step);
  cv::Mat1b cells;
  cv::resize(mask.crop(region), cells, size, 0, 0, cv::INTER_AREA);
  return deepest_point(cells, region);
}

}  // namespace herdmask
