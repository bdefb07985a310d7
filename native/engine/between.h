#pragma once

#include <optional>
#include <vector>

#include "engine/key_frame.h"

namespace herdmask {

/// The frames from one key frame to the next. Flow carries each animal inwards from both ends;
/// where the two disagree, the middle frame gets the networks and each half is tried again.
struct Stretch {
  struct Frame {
    const FrameToTrack* input = nullptr;  ///< Not needed for the two ends.
    cv::Mat1b grey;
    std::optional<Flow> to_start;  ///< Of `view`, if it is known already.
    Shapes shapes;                 ///< Given for the two ends.
  };

  const Networks* networks;  ///< May be null if no frame lies between.
  const Tracks& tracks;
  /// For flow; none if no animal was to be seen at the start.
  std::optional<View> view;
  std::vector<Frame> frames;

  /// Finds the shapes between the ends. Returns how hard that was for most animals: their
  /// disagreement as a share of the most that flow is allowed.
  float fill();
};

}  // namespace herdmask
