#include "geometry/stroke.h"

#include <algorithm>
#include <numeric>

#include <opencv2/imgproc.hpp>

#include "geometry/depth.h"

namespace herdmask {
namespace {

constexpr int most_strokes = 8;
constexpr int most_clicks_a_stroke = 3;

void add_clicks(const cv::Mat1b& stroke, cv::Point origin, std::vector<Click>& clicks) {
  const cv::Mat1f depth = distance_to_zero(stroke);
  cv::Mat1f deepest_near;
  cv::dilate(depth, deepest_near, {});
  std::vector<cv::Point> middle;
  cv::findNonZero((depth >= deepest_near - 0.5) & stroke, middle);

  const bool wide = stroke.cols >= stroke.rows;
  std::ranges::stable_sort(middle, {}, [&](cv::Point pixel) { return wide ? pixel.x : pixel.y; });
  const float breadth = 2 * *std::max_element(depth.begin(), depth.end());
  const int count = std::clamp(cvFloor(std::max(stroke.cols, stroke.rows) / (2 * breadth)), 1,
                               most_clicks_a_stroke);
  for (int i = 0; i < count; ++i) {
    const cv::Point pixel = origin + middle[middle.size() * (2 * i + 1) / (2 * count)];
    clicks.push_back({cv::Point2f(pixel) + cv::Point2f(0.5F, 0.5F)});
  }
}

}  // namespace

std::vector<Click> clicks_along(const Mask& strokes) {
  std::vector<Click> clicks;
  if (strokes.empty()) return clicks;
  const cv::Point margin(1, 1);
  const cv::Rect window(strokes.box().tl() - margin, strokes.box().br() + margin);
  cv::Mat1i labels;
  cv::Mat1i stats;
  cv::Mat centres;
  std::vector<int> order(
      cv::connectedComponentsWithStats(strokes.crop(window), labels, stats, centres) - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int label) { return stats(label, cv::CC_STAT_AREA); });
  order.resize(std::min<std::size_t>(order.size(), most_strokes));
  for (const int label : order) {
    const cv::Rect box(stats(label, cv::CC_STAT_LEFT) - 1, stats(label, cv::CC_STAT_TOP) - 1,
                       stats(label, cv::CC_STAT_WIDTH) + 2, stats(label, cv::CC_STAT_HEIGHT) + 2);
    add_clicks(labels(box) == label, window.tl() + box.tl(), clicks);
  }
  return clicks;
}

}  // namespace herdmask
