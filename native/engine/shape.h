#pragma once

#include <cmath>
#include <map>

#include "engine/outline.h"
#include "geometry/animal.h"

namespace herdmask {

/// One animal on one frame, while it is being tracked.
struct Shape {
  /// Logits past this say no more about where the outline is.
  static constexpr float sure = 5;

  LogitMap map;    ///< Cut close round the animal.
  cv::Rect2f box;  ///< Empty if there is no animal.
  float area = 0;  ///< In the frame's pixels.
  float score = 1;
  Origin origin = Origin::computed;

  Shape() = default;
  Shape(const LogitMap& logits, float score, Origin origin);
  explicit Shape(const Mask& labelled);

  [[nodiscard]] bool empty() const { return box.empty(); }
};

/// The animals present on a frame, by id.
using Shapes = std::map<int, Shape>;

inline Shape shape_or_none(const Shapes& shapes, int id) {
  return shapes.contains(id) ? shapes.at(id) : Shape();
}

/// The area in both.
float overlap(const Shape& a, const Shape& b);
float iou(const Shape& a, const Shape& b);
/// The share of the smaller one that the other covers.
float containment(const Shape& a, const Shape& b);

/// `shape` without what `other` covers.
Shape without(const Shape& shape, const Shape& other);

/// Gives each contested place to the surer animal. A labelled one is always surer.
void share_out(Shapes& shapes);

inline cv::Point2f centre_of(cv::Rect2f box) { return (box.tl() + box.br()) / 2; }
inline float side_of(cv::Rect2f box) { return std::sqrt(box.area()); }
inline cv::Rect2f grown(cv::Rect2f box, float margin) {
  return {box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin};
}

}  // namespace herdmask
