// Douglas and Peucker's method, with Saalfeld's condition: a shortcut that leaves every other
// point on the side where it was cannot cross any other line.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geometry/outline.h"

namespace herdmask::outline {
namespace {

/// Room left beside a shortcut, so that rounding to hundredths of a pixel cannot make a crossing.
constexpr double clearance = unit / 32.0;
/// These two bound the work on combs, spirals and noise, at the price of a few more points there.
constexpr int most_neighbours = 16;
constexpr int long_chain = 512;

constexpr int band_height = 8 * unit;

class Segment {
 public:
  Segment(cv::Point from, cv::Point to)
      : from_(from), step_(to - from), inverse_(from == to ? 0 : 1 / step_.dot(step_)) {}

  [[nodiscard]] double squared_distance(cv::Point point) const {
    const cv::Point2d offset = cv::Point2d(point) - from_;
    const cv::Point2d away = offset - step_ * std::clamp(offset.dot(step_) * inverse_, 0.0, 1.0);
    return away.dot(away);
  }

  /// The least and greatest x between two heights.
  [[nodiscard]] std::pair<double, double> x_range(double top, double bottom) const {
    const auto x = [&](double y, double if_level) {
      const double share = step_.y == 0 ? if_level : std::clamp((y - from_.y) / step_.y, 0.0, 1.0);
      return from_.x + step_.x * share;
    };
    return std::minmax({x(top, 0), x(bottom, 1)});
  }

 private:
  cv::Point2d from_;
  cv::Point2d step_;
  double inverse_;
};

class Simplifier {
 public:
  explicit Simplifier(const std::vector<cv::Point>& points)
      : points_(points), keep_(points.size(), 1) {
    for (int i = 0; i < std::ssize(points); ++i) {
      const std::size_t band = points[i].y / band_height;
      if (band >= bands_.size()) bands_.resize(band + 1);
      bands_[band].emplace_back(points[i].x, i);
    }
    for (auto& band : bands_) std::sort(band.begin(), band.end());
  }

  std::vector<std::uint8_t> run(std::vector<Chain> chains) && {
    while (!chains.empty()) {
      const Chain chain = chains.back();
      chains.pop_back();
      const auto [first, last, tolerance] = chain;
      if (last - first < 2) continue;
      auto [split, distance] = farthest(chain);
      if (distance <= tolerance && !sweeps_a_point(chain, distance + clearance)) {
        std::fill(keep_.begin() + first + 1, keep_.begin() + last, 0);
        continue;
      }
      const int shorter_side = std::min(split - first, last - split);
      if (last - first > long_chain && shorter_side < (last - first) / 32) {
        split = std::midpoint(first, last);
      }
      chains.push_back({first, split, tolerance});
      chains.push_back({split, last, tolerance});
    }
    return std::move(keep_);
  }

 private:
  [[nodiscard]] std::pair<int, double> farthest(const Chain& chain) const {
    const Segment shortcut(points_[chain.first], points_[chain.last]);
    int found = 0;
    double most = -1;
    for (int i = chain.first + 1; i < chain.last; ++i) {
      if (const double distance = shortcut.squared_distance(points_[i]); distance > most) {
        most = distance;
        found = i;
      }
    }
    return {found, std::sqrt(most)};
  }

  /// Whether `point` lies between the chain and its shortcut.
  [[nodiscard]] bool encloses(const Chain& chain, cv::Point point) const {
    bool inside = false;
    for (int i = chain.first, before = chain.last; i <= chain.last; before = i++) {
      const cv::Point a = points_[before] - point;
      const cv::Point b = points_[i] - point;
      if ((a.y > 0) != (b.y > 0) && (a.cross(b) > 0) == (b.y > 0)) inside = !inside;
    }
    return inside;
  }

  [[nodiscard]] bool sweeps_a_point(const Chain& chain, double reach) const {
    const cv::Point from = points_[chain.first];
    const cv::Point to = points_[chain.last];
    const Segment shortcut(from, to);
    const int top = std::max(cvFloor(std::min(from.y, to.y) - reach), 0) / band_height;
    const int bottom = cvCeil(std::max(from.y, to.y) + reach) / band_height;
    int neighbours = 0;
    for (int band = top; band <= bottom && band < std::ssize(bands_); ++band) {
      const auto [left, right] =
          shortcut.x_range(band * band_height - reach, (band + 1) * band_height + reach);
      const auto& row = bands_[band];
      auto entry = std::lower_bound(row.begin(), row.end(), std::pair(cvFloor(left - reach), 0));
      for (; entry != row.end() && entry->first <= right + reach; ++entry) {
        const int i = entry->second;
        if ((i >= chain.first && i <= chain.last) || keep_[i] == 0) continue;
        const cv::Point point = points_[i];
        const double distance = shortcut.squared_distance(point);
        if (distance > reach * reach || point == from || point == to) continue;
        if (distance < clearance * clearance || ++neighbours > most_neighbours ||
            encloses(chain, point)) {
          return true;
        }
      }
    }
    return false;
  }

  const std::vector<cv::Point>& points_;
  std::vector<std::uint8_t> keep_;
  /// For each band of rows, its points' x and index, in order.
  std::vector<std::vector<std::pair<int, int>>> bands_;
};

}  // namespace

std::vector<std::uint8_t> simplify(const std::vector<cv::Point>& points,
                                   std::vector<Chain> chains) {
  return Simplifier(points).run(std::move(chains));
}

}  // namespace herdmask::outline
