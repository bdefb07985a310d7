#pragma once

#include "geometry/mask.h"

namespace herdmask {

/// Where an animal's mask on one frame came from.
enum class Origin { labelled, computed, carried, absent };

/// One animal on one image or frame.
struct Animal {
  int id = 0;  ///< From 1; the same on every frame of a track.
  Mask mask;   ///< Empty if absent.
  float score = 1;
  Origin origin = Origin::labelled;
};

}  // namespace herdmask
