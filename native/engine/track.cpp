#include "engine/track.h"

#include <algorithm>
#include <cmath>

namespace herdmask {
namespace {

/// How fast the size and area of a partly hidden animal follow what can be seen of it, per frame.
constexpr float shrinking = 0.99F;

float distance_to_edge(cv::Rect2f box, cv::Size frame_size) {
  return std::min({box.x, box.y, frame_size.width - box.br().x, frame_size.height - box.br().y});
}

float gap_between(cv::Rect2f a, cv::Rect2f b) {
  return std::hypot(std::max({0.0F, a.x - b.br().x, b.x - a.br().x}),
                    std::max({0.0F, a.y - b.br().y, b.y - a.br().y}));
}

}  // namespace

bool at_edge(const Shape& shape, cv::Size frame_size) {
  return distance_to_edge(shape.box, frame_size) < 0.02F * side_of(shape.box) + 2;
}

Whereabouts Course::whereabouts(cv::Size frame_size) const {
  const cv::Rect2f onward = box + velocity * std::min(frames_unseen, brief_loss);
  const cv::Rect2f frame(cv::Point2f(), frame_size);
  return {status == Status::hidden ? box | (onward & frame) : box, size, 1};
}

void Course::advance(int frames) {
  frames_unseen += frames;
  if (lost() && rivals_seen > 0 && frames_unseen > brief_loss) status = Status::ended;
}

void Course::see(const Shape& shape, cv::Size frame_size) {
  // The box of an animal going behind something says little of its speed.
  if (status != Status::seen) {
    velocity = {};
  } else if (frames_unseen > 0 && shape.area > 0.8F * full_area) {
    const cv::Point2f step = (centre_of(shape.box) - centre_of(box)) / frames_unseen;
    velocity = velocity == cv::Point2f() ? step : (velocity + step) / 2;
  }
  const float kept = status == Status::ended ? 0 : std::pow(shrinking, std::min(frames_unseen, 8));
  size = std::max(side_of(shape.box), size * kept);
  // Sudden growth is a neighbour taken in, unless the animal is walking into the frame.
  const float growth =
      distance_to_edge(box, frame_size) < 0.02F * size ? 1.5F : 1 + 0.03F * frames_unseen;
  const float believable =
      shape.origin == Origin::labelled ? shape.area : std::min(shape.area, growth * full_area);
  full_area = std::max(believable, full_area * kept * kept);
  box = shape.box;
  area = shape.area;
  status = Status::seen;
  frames_unseen = 0;
  rival = {};
  rivals_seen = 0;
}

void Course::lose(cv::Size frame_size) {
  if (status != Status::seen) return;
  const float reach = 0.05F * size + cv::norm(velocity) * frames_unseen;
  status = distance_to_edge(box, frame_size) <= reach ? Status::departed : Status::hidden;
}

void Course::note_rival(const Shape& shape) {
  ++rivals_seen;
  if (gap_between(shape.box, box) < size) rival = shape.box;
}

bool Course::can_resume_as(const Shape& shape, cv::Size frame_size) const {
  if ((shape.box & rival).area() > 0.3F * std::min(shape.box.area(), rival.area())) return false;
  if (shape.area > 3 * full_area) return false;
  const float from_edge = distance_to_edge(shape.box, frame_size);
  if (status == Status::departed) {
    // It comes back in where it went out. Searches are some frames apart after a long absence.
    const float allowed = (frames_unseen > brief_loss ? 0.5F : 0.05F) * size;
    return from_edge <= allowed && gap_between(shape.box, box) < 0.5F * size;
  }
  // What walks in from outside is a newcomer.
  if (from_edge < 0.02F * size && distance_to_edge(box, frame_size) > 0.5F * size &&
      (shape.box & whereabouts(frame_size).box).empty()) {
    return false;
  }
  // It may have stood still, or kept going for any part of the time.
  const cv::Point2f path = velocity * (1.5F * frames_unseen);
  const cv::Point2f moved = centre_of(shape.box) - centre_of(box);
  const float along = std::clamp(moved.dot(path) / std::max(path.dot(path), 1.0F), 0.0F, 1.0F);
  return gap_between(shape.box, box + path * along) < 0.5F * size;
}

}  // namespace herdmask
