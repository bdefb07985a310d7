#pragma once

#include "geometry/mask.h"

namespace herdmask {

/// Judges from one animal's masks, frame after frame, whether something is in front of it: the
/// mask is cut into pieces, or is much smaller than of late without leaving the picture.
class OcclusionJudge {
 public:
  bool occluded(const Mask& mask);

 private:
  double usual_area_ = 0;
};

}  // namespace herdmask
