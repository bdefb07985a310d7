#include "measure/stability.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask {
namespace {

constexpr double tolerance = 3;
constexpr double step = 3;
/// Matching is quadratic, so longer outlines are sampled more sparsely.
constexpr double most_points = 2000;
constexpr int angles = 12;
/// Outer radii of the rings, in mean distances between points.
constexpr std::array radii{0.125, 0.25, 0.5, 1.0, 2.0};

/// Where the outline's other points lie as seen from one, as shares.
using Context = std::array<float, angles * radii.size()>;
using Path = std::vector<cv::Point>;

std::vector<cv::Point2f> outline_points(const Mask& mask) {
  if (mask.empty()) return {};
  std::vector<Path> contours;
  cv::findContours(mask.pixels(), contours, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  const auto length = [](const Path& contour) { return cv::arcLength(contour, true); };
  Path polygon;
  cv::approxPolyDP(*std::ranges::max_element(contours, {}, length), polygon, tolerance, true);
  // Both outlines start at their top, so that the first alignment is a fair one.
  const auto top =
      std::ranges::min_element(polygon, {}, [](auto p) { return std::pair(p.y, p.x); });
  std::ranges::rotate(polygon, top);

  const double spacing = std::max(step, length(polygon) / most_points);
  std::vector<cv::Point2f> points;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const cv::Point2f edge = polygon[(i + 1) % polygon.size()] - polygon[i];
    const int parts = cvCeil(cv::norm(edge) / spacing);
    for (int k = 0; k < parts; ++k) points.push_back(cv::Point2f(polygon[i]) + edge * k / parts);
  }
  return points;
}

std::vector<Context> shape_contexts(const std::vector<cv::Point2f>& points) {
  double mean = 0;
  for (const cv::Point2f& a : points) {
    for (const cv::Point2f& b : points) mean += cv::norm(a - b);
  }
  mean /= static_cast<double>(points.size() * points.size());

  std::vector<Context> contexts;
  for (const cv::Point2f& from : points) {
    Context& context = contexts.emplace_back();
    float counted = 0;
    for (const cv::Point2f& to : points) {
      const cv::Point2f offset = to - from;
      const auto* ring = std::ranges::upper_bound(radii, cv::norm(offset) / mean);
      if (&to == &from || ring == radii.end()) continue;
      const int sector = static_cast<int>(cv::fastAtan2(offset.y, offset.x) * angles / 360);
      ++context[(ring - radii.begin()) * angles + sector % angles];
      ++counted;
    }
    for (float& share : context) share /= std::max(counted, 1.0F);
  }
  return contexts;
}

float half_chi_squared(const Context& a, const Context& b) {
  std::array<float, 4> sums{};  // Four, so that the loop is vectorised.
  for (std::size_t i = 0; i < a.size(); i += sums.size()) {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const float difference = a[i + k] - b[i + k];
      sums[k] += difference * difference / (a[i + k] + b[i + k] + 1e-12F);
    }
  }
  return (sums[0] + sums[1] + sums[2] + sums[3]) / 2;
}

/// The cheapest way once round both outlines from `start`, backwards, as cells of `cost`.
Path align(const cv::Mat1f& cost, cv::Point start) {
  const auto cell = [&](cv::Point at) {
    return cv::Point((at.x + start.x) % cost.cols, (at.y + start.y) % cost.rows);
  };
  cv::Mat1f total(cost.size());
  const auto best_before = [&](cv::Point at) {
    if (at.x == 0 || at.y == 0) return at - cv::Point(at.x > 0, at.y > 0);
    return std::ranges::min({at - cv::Point(1, 1), at - cv::Point(1, 0), at - cv::Point(0, 1)}, {},
                            [&](cv::Point before) { return total(before); });
  };
  total(0, 0) = 0;
  for (cv::Point at; at.y < cost.rows; ++at.y) {
    for (at.x = 0; at.x < cost.cols; ++at.x) total(at) = total(best_before(at)) + cost(cell(at));
  }
  Path path;
  for (cv::Point at(cost.cols - 1, cost.rows - 1);; at = best_before(at)) {
    path.push_back(cell(at));
    if (at == cv::Point()) return path;
  }
}

/// The middle of the longest stretch on which both outlines advance together.
cv::Point surest_pair(const Path& path) {
  std::size_t best = 0;
  std::size_t longest = 0;
  for (std::size_t i = 1, run = 0; i < path.size(); ++i) {
    run = path[i].x != path[i - 1].x && path[i].y != path[i - 1].y ? run + 1 : 0;
    if (run > longest) {
      longest = run;
      best = i - run / 2;
    }
  }
  return path[best];
}

/// Of the pairs that share a point, only the cheapest counts.
double mean_one_to_one(Path path, const cv::Mat1f& cost) {
  std::ranges::stable_sort(path, {}, [&](cv::Point pair) { return cost(pair); });
  std::vector<bool> column_used(cost.cols);
  std::vector<bool> row_used(cost.rows);
  double sum = 0;
  int pairs = 0;
  for (const cv::Point pair : path) {
    if (column_used[pair.x] || row_used[pair.y]) continue;
    column_used[pair.x] = row_used[pair.y] = true;
    sum += cost(pair);
    ++pairs;
  }
  return sum / pairs;
}

}  // namespace

std::optional<double> instability(const Mask& before, const Mask& after) {
  const std::vector<Context> first = shape_contexts(outline_points(before));
  const std::vector<Context> second = shape_contexts(outline_points(after));
  if (first.size() < 3 || second.size() < 3) return {};
  cv::Mat1f cost(static_cast<int>(first.size()), static_cast<int>(second.size()));
  for (int y = 0; y < cost.rows; ++y) {
    for (int x = 0; x < cost.cols; ++x) cost(y, x) = half_chi_squared(first[y], second[x]);
  }
  return 5 * mean_one_to_one(align(cost, surest_pair(align(cost, {}))), cost);
}

}  // namespace herdmask
