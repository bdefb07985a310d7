#include "geometry/polygon.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>

#include "common/error.h"
#include "geometry/outline.h"

namespace herdmask {
namespace {

using outline::Link;
using outline::Loop;
using outline::unit;

/// A loop's tolerance is at most this share of its thickness, so that small ones keep their shape.
constexpr double tolerance_per_thickness = 0.2;

/// The loops with their links spliced in.
class Circuit {
 public:
  Circuit(const std::vector<Loop>& loops, const std::vector<Link>& links, float tolerance) {
    std::vector<Gap> gaps;
    for (const Link& link : links) {
      for (const outline::Port& port : {link.from, link.to}) {
        gaps.push_back(gap_at(port, loops[port.loop], gaps.size()));
      }
    }
    std::ranges::sort(gaps, {}, [](const Gap& g) { return std::tuple(g.loop, g.corner, g.along); });

    std::vector<int> opens_at(gaps.size());
    auto gap = gaps.begin();
    for (int loop = 0; loop < std::ssize(loops); ++loop) {
      const auto& [corners, thickness] = loops[loop];
      const double reach = unit * std::min<double>(tolerance, thickness * tolerance_per_thickness);
      const int start = std::ssize(points_);
      int chain_start = start;
      for (int corner = 0; corner < std::ssize(corners); ++corner) {
        add(corners[corner]);
        for (; gap != gaps.end() && gap->loop == loop && gap->corner == corner; ++gap) {
          opens_at[gap->id] = add(gap->opens);
          chains_.push_back({chain_start, opens_at[gap->id], reach});
          chain_start = add(gap->closes);
        }
      }
      // The first corner again, so that the last chain is consecutive points as well.
      chains_.push_back({chain_start, add(corners[0]), reach});
      next_.back() = start;
    }
    for (std::size_t id = 0; id < gaps.size(); id += 2) {
      const bool level = points_[opens_at[id]].y == points_[opens_at[id] + 1].y;
      connect(opens_at[id], opens_at[id + 1] + 1, level);
      const bool far_level = points_[opens_at[id + 1]].y == points_[opens_at[id + 1] + 1].y;
      connect(opens_at[id + 1], opens_at[id] + 1, far_level);
    }
  }

  std::vector<Ring> simplified_rings(cv::Point origin) && {
    const std::vector<std::uint8_t> keep = outline::simplify(points_, std::move(chains_));
    std::vector<Ring> rings;
    for (int start = 0; start < std::ssize(points_); ++start) {
      if (next_[start] < 0) continue;
      Ring& ring = rings.emplace_back();
      for (int at = start, next; (next = std::exchange(next_[at], -1)) >= 0; at = next) {
        if (keep[at] == 0 || points_[at] == points_[next]) continue;
        ring.push_back(cv::Point2f(points_[at] + origin * unit) / unit);
      }
    }
    return rings;
  }

 private:
  /// A port's two ends, in the order in which its loop meets them.
  struct Gap {
    int loop;
    int corner;
    int along;
    std::size_t id;
    cv::Point opens;
    cv::Point closes;
  };

  static Gap gap_at(const outline::Port& port, const Loop& loop, std::size_t id) {
    const cv::Point edge =
        outline::pixel_corner(loop.corners[(port.corner + 1) % loop.corners.size()]) -
        outline::pixel_corner(loop.corners[port.corner]);
    const cv::Point step = edge / std::abs(edge.x + edge.y);
    const cv::Point opens = edge.x + edge.y > 0 ? port.at : port.at - step;
    return {port.loop, port.corner, opens.dot(step), id, opens, opens + step};
  }

  int add(cv::Point point) {
    points_.push_back(point);
    next_.push_back(std::ssize(points_));
    return next_.back() - 1;
  }

  /// One side of a link: square to the edge that it leaves, then round the bend if there is one.
  void connect(int from, int to, bool leaves_level_edge) {
    const cv::Point a = points_[from];
    const cv::Point b = points_[to];
    next_[from] = to;
    if (a.x == b.x || a.y == b.y) return;
    const int bend = add(leaves_level_edge ? cv::Point(a.x, b.y) : cv::Point(b.x, a.y));
    next_[from] = bend;
    next_[bend] = to;
  }

  std::vector<cv::Point> points_;
  std::vector<int> next_;
  std::vector<outline::Chain> chains_;
};

std::vector<Ring> rings_of(const Mask& mask, float tolerance, outline::Join join) {
  const std::vector<Loop> loops = outline::trace(mask);
  return Circuit(loops, plan_links(loops, join), tolerance).simplified_rings(mask.box().tl());
}

/// The first pixel whose centre is at or past `position`, or `count` if there is none.
int first_pixel(double position, int count) {
  return static_cast<int>(std::clamp<double>(std::ceil(position - 0.5), 0, count));
}

/// Where the ring meets each row of pixel centres, as (y, x). Each two in turn bound a span.
std::vector<std::pair<int, int>> crossings(const Ring& ring, cv::Size size) {
  std::vector<std::pair<int, int>> found;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    cv::Point2d a = ring[i];
    cv::Point2d b = ring[(i + 1) % ring.size()];
    if (!std::isfinite(a.x + a.y + b.x + b.y)) {
      throw InputError("A polygon has a point that is not a finite number");
    }
    if (a.y > b.y) std::swap(a, b);
    for (int y = first_pixel(a.y, size.height), end = first_pixel(b.y, size.height); y < end; ++y) {
      const double x = a.x + (y + 0.5 - a.y) * (b.x - a.x) / (b.y - a.y);
      found.emplace_back(y, first_pixel(x, size.width));
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace

std::vector<Ring> to_polygons(const Mask& mask, float tolerance) {
  std::vector<Ring> rings = rings_of(mask, tolerance, outline::Join::holes);
  std::vector<std::pair<double, Ring>> by_area;
  by_area.reserve(rings.size());
  for (Ring& ring : rings) by_area.emplace_back(area(ring), std::move(ring));
  std::ranges::stable_sort(by_area, std::greater{}, &std::pair<double, Ring>::first);
  for (std::size_t i = 0; i < rings.size(); ++i) rings[i] = std::move(by_area[i].second);
  return rings;
}

Ring to_single_ring(const Mask& mask, float tolerance) {
  if (mask.empty()) return {};
  return std::move(rings_of(mask, tolerance, outline::Join::holes_and_pieces).front());
}

double area(const Ring& ring) {
  double twice = 0;
  for (std::size_t i = 0; i < ring.size(); ++i) twice += ring[i].cross(ring[(i + 1) % ring.size()]);
  return std::abs(twice) / 2;
}

Mask fill(std::span<const Ring> rings, cv::Size image_size) {
  std::vector<cv::Rect> spans;
  cv::Rect box;
  for (const Ring& ring : rings) {
    const auto ends = crossings(ring, image_size);
    for (std::size_t i = 0; i < ends.size(); i += 2) {
      const auto [y, x] = ends[i];
      if (ends[i + 1].second > x) box |= spans.emplace_back(x, y, ends[i + 1].second - x, 1);
    }
  }
  cv::Mat1b pixels = cv::Mat1b::zeros(box.size());
  for (const cv::Rect& span : spans) std::memset(&pixels(span.tl() - box.tl()), 255, span.width);
  return {image_size, pixels, box.tl()};
}

}  // namespace herdmask
