// Links that all run down columns cannot cross. They reach every hole, and every piece that shares
// a column with another. What is then still apart lies side by side, and is linked across the
// empty columns between. The same is tried along rows, and the shorter plan is taken.

#include <algorithm>
#include <array>
#include <climits>
#include <numeric>
#include <span>
#include <tuple>

#include "geometry/outline.h"

namespace herdmask::outline {
namespace {

/// Where in a pixel's side a link starts. One side can have a link of each kind, so each has its
/// own track, clear of the corners and the centre.
constexpr int channel_track = 3;
constexpr int bridge_track = 5;
constexpr int sideways_track = 11;

/// One pixel's side on a loop. A lane is a column and depth is y, or a row and x.
struct Crack {
  int lane;
  int depth;
  int loop;
  int corner;

  bool operator<(const Crack& other) const {
    return std::tie(lane, depth) < std::tie(other.lane, other.depth);
  }
};

/// The cracks met along all columns, or all rows. They take turns entering and leaving the mask.
class Lanes {
 public:
  Lanes(const std::vector<Loop>& loops, bool columns) : columns_(columns) {
    for (int loop = 0; loop < std::ssize(loops); ++loop) {
      const auto& corners = loops[loop].corners;
      for (int corner = 0; corner < std::ssize(corners); ++corner) {
        const cv::Point from = turned(pixel_corner(corners[corner]));
        const cv::Point to = turned(pixel_corner(corners[(corner + 1) % corners.size()]));
        for (int lane = std::min(from.x, to.x); lane < std::max(from.x, to.x); ++lane) {
          cracks_.push_back({lane, from.y, loop, corner});
        }
      }
    }
    std::sort(cracks_.begin(), cracks_.end());
  }

  [[nodiscard]] const std::vector<Crack>& cracks() const { return cracks_; }
  [[nodiscard]] const Crack& find(int lane, int depth) const {
    return *std::lower_bound(cracks_.begin(), cracks_.end(), Crack{lane, depth});
  }
  [[nodiscard]] std::span<const Crack> lane(int lane) const {
    const auto found = std::ranges::equal_range(cracks_, lane, {}, &Crack::lane);
    return {found.begin(), found.end()};
  }
  [[nodiscard]] Port port(const Crack& crack, int track) const {
    return {crack.loop, crack.corner, turned({crack.lane * unit + track, crack.depth * unit})};
  }

 private:
  [[nodiscard]] cv::Point turned(cv::Point p) const { return columns_ ? p : cv::Point(p.y, p.x); }

  bool columns_;
  std::vector<Crack> cracks_;
};

/// Which loops are joined already.
class Groups {
 public:
  explicit Groups(std::size_t loops) : parent_(loops) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  /// False if the two were in one group before.
  bool join(int a, int b) {
    a = root(a);
    b = root(b);
    parent_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  int root(int loop) {
    while (parent_[loop] != loop) loop = parent_[loop] = parent_[parent_[loop]];
    return loop;
  }

  std::vector<int> parent_;
};

/// Links the nearest pixels of two lanes that have only empty ones between them.
Link link_sideways(const Lanes& along, const Lanes& across, int near_lane, int far_lane) {
  std::span<const Crack> near = along.lane(near_lane);
  std::span<const Crack> far = along.lane(far_lane);
  const auto side = [&](int depth, int edge) {
    return across.port(across.find(depth, edge), sideways_track);
  };
  Link best;
  int shortest = INT_MAX;
  while (!near.empty() && !far.empty()) {
    const bool near_first = near[1].depth <= far[0].depth;
    if (!near_first && near[0].depth < far[1].depth) {
      const int shared = std::max(near[0].depth, far[0].depth);
      return {side(shared, near_lane + 1), side(shared, far_lane)};
    }
    const Crack& from = near[near_first ? 1 : 0];
    const int end = far[near_first ? 0 : 1].depth;
    if (std::abs(end - from.depth) < shortest) {
      shortest = std::abs(end - from.depth);
      best = {along.port(from, sideways_track), side(near_first ? end : end - 1, far_lane)};
    }
    auto& passed = near_first ? near : far;
    passed = passed.subspan(2);
  }
  return best;
}

std::vector<Link> plan(const Lanes& along, const Lanes& across, std::size_t loops, Join join) {
  const std::vector<Crack>& cracks = along.cracks();
  std::vector<std::pair<int, std::size_t>> candidates;  // Length, and the first of two cracks.
  for (std::size_t i = 0; i + 1 < cracks.size(); i += join == Join::holes ? 2 : 1) {
    if (cracks[i].lane == cracks[i + 1].lane && cracks[i].loop != cracks[i + 1].loop) {
      candidates.emplace_back(cracks[i + 1].depth - cracks[i].depth, i);
    }
  }
  std::sort(candidates.begin(), candidates.end());

  Groups groups(loops);
  std::vector<Link> links;
  for (const auto& [length, i] : candidates) {
    if (groups.join(cracks[i].loop, cracks[i + 1].loop)) {
      const int track = i % 2 == 0 ? channel_track : bridge_track;
      links.push_back({along.port(cracks[i], track), along.port(cracks[i + 1], track)});
    }
  }
  if (join == Join::holes) return links;
  for (std::size_t i = 1; i + 1 < cracks.size(); i += 2) {
    if (groups.join(cracks[i].loop, cracks[i + 1].loop)) {
      links.push_back(link_sideways(along, across, cracks[i].lane, cracks[i + 1].lane));
    }
  }
  return links;
}

std::int64_t total_length(const std::vector<Link>& links) {
  std::int64_t total = 0;
  for (const auto& [from, to] : links) {
    total += std::abs(to.at.x - from.at.x) + std::abs(to.at.y - from.at.y);
  }
  return total;
}

}  // namespace

std::vector<Link> plan_links(const std::vector<Loop>& loops, Join join) {
  if (loops.size() < 2) return {};
  const Lanes columns(loops, true);
  const Lanes rows(loops, false);
  std::array plans{plan(columns, rows, loops.size(), join),
                   plan(rows, columns, loops.size(), join)};
  return std::move(*std::ranges::min_element(plans, {}, total_length));
}

}  // namespace herdmask::outline
