#pragma once

#include <opencv2/core.hpp>

namespace herdmask {

/// Tells a cut from a change of light. It compares only the directions of edges, which stay when
/// a lamp comes on or a camera switches to infrared.
struct Scene {
  /// Of the last frame that showed anything: a black frame is no cut.
  cv::Mat2f edges;
  /// How alike consecutive frames have been. Far less in a time lapse than in a video.
  float usual_likeness = 0.5F;

  /// Moves on to the next frame, and says whether it starts another scene.
  bool cuts_to(const cv::Mat1b& grey);
};

}  // namespace herdmask
