#include "formats/cvat_rle.h"

#include <cmath>

#include "common/error.h"
#include "common/limits.h"
#include "geometry/runs.h"

namespace herdmask {
namespace {

int whole(double number, double least) {
  if (number < least || number > limits::image_pixels || number != std::floor(number)) {
    throw InputError("A CVAT mask cannot hold the number {}", number);
  }
  return static_cast<int>(number);
}

}  // namespace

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
  Runs runs;
  for (const double run : points.first(points.size() - 4)) runs.push_back(whole(run, 0));
  const auto bound = [&](int i) { return whole(points.last(4)[i], -limits::image_pixels); };
  const cv::Rect box(bound(0), bound(1), bound(2) - bound(0) + 1, bound(3) - bound(1) + 1);
  return from_runs(runs, box, image_size);
}

}  // namespace herdmask
