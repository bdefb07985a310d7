#include "geometry/keyframes.h"

#include <algorithm>
#include <set>

namespace herdmask {
namespace {

/// CVAT drops a few vertices from what it interpolates, so a little is kept in hand.
constexpr double least_iou = 0.955;
/// Each new frame is checked against all since the last keyframe, so this bounds the work.
constexpr std::size_t longest_span = 30;

bool is_box(const Ring& outline) { return outline.size() == 2; }

/// How far round the ring each vertex lies, from 0, with a 1 at the end for the first again.
std::vector<double> places_round(const Ring& ring) {
  std::vector<double> places{0};
  for (std::size_t i = 0; i < ring.size(); ++i) {
    places.push_back(places.back() + cv::norm(ring[(i + 1) % ring.size()] - ring[i]));
  }
  const double length = places.back();
  for (double& place : places) place /= length;
  return places;
}

std::size_t nearest(const std::vector<double>& places, double place) {
  const auto after = std::lower_bound(places.begin() + 1, places.end() - 1, place);
  return after - places.begin() - (place - after[-1] <= *after - place ? 1 : 0);
}

/// Starts `ring` at the vertex that best matches the first of `model`, as interpolation pairs
/// vertices by how far round they lie.
void start_like(Ring& ring, const Ring& model) {
  const auto centre = [](const Ring& points) {
    const auto [left, right] = std::ranges::minmax(points, {}, &cv::Point2f::x);
    const auto [top, bottom] = std::ranges::minmax(points, {}, &cv::Point2f::y);
    return cv::Point2f(left.x + right.x, top.y + bottom.y) / 2;
  };
  const cv::Point2f wanted = model.front() - centre(model) + centre(ring);
  const auto distance = [&](cv::Point2f vertex) { return cv::norm(vertex - wanted); };
  std::ranges::rotate(ring, std::ranges::min_element(ring, {}, distance));
}

bool close_enough(double shared, double area, double other_area) {
  return shared >= least_iou * (area + other_area - shared);
}

}  // namespace

Ring interpolate(const Ring& from, const Ring& to, double share) {
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  if (is_box(from)) {
    pairs = {{0, 0}, {1, 1}};
  } else {
    const auto ours = places_round(from);
    const auto theirs = places_round(to);
    std::vector<bool> paired(theirs.size());
    for (std::size_t i = 0; i < ours.size(); ++i) {
      paired[pairs.emplace(i, nearest(theirs, ours[i])).first->second] = true;
    }
    for (std::size_t j = 0; j < theirs.size(); ++j) {
      if (!paired[j]) pairs.emplace(nearest(ours, theirs[j]), j);
    }
    pairs.erase({from.size(), to.size()});
  }
  Ring between;
  for (const auto& [i, j] : pairs) {
    between.push_back(from[i % from.size()] * (1 - share) + to[j % to.size()] * share);
  }
  return between;
}

void KeyframePicker::add_polygon(int frame, const Mask& mask) {
  add({{frame, to_single_ring(mask)}, mask});
}

void KeyframePicker::add_box(int frame, cv::Rect2f box) { add({{frame, {box.tl(), box.br()}}}); }

void KeyframePicker::add(Sample sample) {
  const auto align = [&] {
    if (!is_box(sample.outline)) start_like(sample.outline, span_.front().outline);
  };
  if (span_.empty()) {
    keyframes_.push_back({sample.frame, sample.outline});
  } else {
    align();
    if (span_.size() > longest_span || !reaches(sample)) {
      keep_last();
      align();
    }
  }
  span_.push_back(std::move(sample));
}

bool KeyframePicker::reaches(const Sample& end) const {
  const Sample& start = span_.front();
  return std::all_of(span_.begin() + 1, span_.end(), [&](const Sample& sample) {
    const double share =
        static_cast<double>(sample.frame - start.frame) / (end.frame - start.frame);
    const Ring drawn = interpolate(start.outline, end.outline, share);
    if (is_box(sample.outline)) {
      const cv::Rect2f box(drawn[0], drawn[1]);
      const cv::Rect2f truth(sample.outline[0], sample.outline[1]);
      return close_enough((box & truth).area(), box.area(), truth.area());
    }
    const Mask mask = fill(drawn, sample.mask.image_size());
    return close_enough(overlap(mask, sample.mask), mask.area(), sample.mask.area());
  });
}

void KeyframePicker::keep_last() {
  if (span_.size() < 2) return;
  span_.erase(span_.begin(), span_.end() - 1);
  keyframes_.push_back({span_.front().frame, span_.front().outline});
}

void KeyframePicker::cut() {
  keep_last();
  span_.clear();
}

}  // namespace herdmask
