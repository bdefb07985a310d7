#include "formats/cvat_rle.h"

#include "common/error.h"
#include "formats/shapes.h"

namespace herdmask {
std::vector<int> to_cvat_rle(const Mask& mask) {
  const cv::Rect box = mask.empty() ? cv::Rect(0, 0, 1, 1) : mask.box();
  const Runs runs = to_runs(mask, box);
  std::vector<int> points(runs.begin(), runs.end());
  for (const int bound : {box.x, box.y, box.br().x - 1, box.br().y - 1}) points.push_back(bound);
  return points;
}

Mask from_cvat_rle(std::span<const double> points, cv::Size image_size) {
  if (points.size() < 5) {
    throw InputError("A CVAT mask needs runs and four bounds, but has {} numbers", points.size());
  }
  const Ring bounds = to_points(points.last(4));
  const cv::Point left_top = bounds[0];
  const cv::Rect box(left_top, cv::Size(cv::Point(bounds[1]) - left_top) + cv::Size(1, 1));
  return from_runs(to_run_lengths(points.first(points.size() - 4)), box, image_size);
}

}  // namespace herdmask
