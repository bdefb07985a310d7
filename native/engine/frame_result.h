#pragma once

#include <vector>

#include "engine/propagator.h"
#include "engine/shape.h"

namespace herdmask {

/// The frame's masks, with no pixel given twice, for each id in `ids`.
TrackedFrame result_of(const FrameToTrack& frame, const Shapes& shapes,
                       const std::vector<int>& ids);

}  // namespace herdmask
