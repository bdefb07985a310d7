#pragma once

#include <algorithm>
#include <array>
#include <numbers>

#include <opencv2/core.hpp>

namespace herdmask::fcn {

/// An animal's extent: its box, and its box on axes turned by 45 degrees. Each side is given by how
/// far the animal reaches in one direction, so the first and second of each pair are opposite.
struct Octagon {
  std::array<float, 8> sides{};

  static Octagon of(cv::Point2f point) {
    const float rising = (point.x + point.y) / std::numbers::sqrt2_v<float>;
    const float falling = (point.x - point.y) / std::numbers::sqrt2_v<float>;
    return {{-point.x, point.x, -point.y, point.y, -rising, rising, -falling, falling}};
  }

  void include(const Octagon& other) {
    for (int side = 0; side < 8; ++side) sides[side] = std::max(sides[side], other.sides[side]);
  }

  [[nodiscard]] cv::Rect2f box() const {
    return {-sides[0], -sides[2], sides[0] + sides[1], sides[2] + sides[3]};
  }

  /// The lesser IoU of the two pairs of boxes.
  [[nodiscard]] float likeness(const Octagon& other) const {
    const auto iou = [&](int first) {
      float mine = 1;
      float theirs = 1;
      float both = 1;
      for (const int side : {first, first + 2}) {
        mine *= sides[side] + sides[side + 1];
        theirs *= other.sides[side] + other.sides[side + 1];
        both *= std::max(0.0F, std::min(sides[side], other.sides[side]) +
                                   std::min(sides[side + 1], other.sides[side + 1]));
      }
      return both / (mine + theirs - both + 1e-6F);
    };
    return std::min(iou(0), iou(4));
  }
};

}  // namespace herdmask::fcn
