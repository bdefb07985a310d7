#pragma once

#include <vector>

#include "geometry/mask.h"
#include "geometry/polygon.h"

namespace herdmask {

struct Keyframe {
  int frame = 0;
  /// A polygon, or a box as its top-left and bottom-right corners.
  Ring outline;
};

/// What CVAT and Label Studio draw between two keyframes, `share` of the way from one to the other.
Ring interpolate(const Ring& from, const Ring& to, double share);

/// Picks the few frames of one animal's track that a person need see as keyframes: on every other
/// frame, interpolation stays within an IoU of 0.95. Frames come in ascending order.
class KeyframePicker {
 public:
  void add_polygon(int frame, const Mask& mask);
  void add_box(int frame, cv::Rect2f box);
  /// Makes the frame last added a keyframe, so nothing is interpolated across it.
  void keep_last();
  /// The same, and the next frame added will be a keyframe too.
  void cut();

  [[nodiscard]] const std::vector<Keyframe>& keyframes() const { return keyframes_; }

 private:
  struct Sample : Keyframe {
    Mask mask;  ///< Empty for a box.
  };

  void add(Sample sample);
  [[nodiscard]] bool reaches(const Sample& end) const;

  std::vector<Keyframe> keyframes_;
  /// The last keyframe and the frames since.
  std::vector<Sample> span_;
};

}  // namespace herdmask
