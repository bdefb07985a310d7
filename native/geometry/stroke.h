#pragma once

#include <vector>

#include "geometry/mask.h"
#include "geometry/prompt.h"

namespace herdmask {

/// A few positive clicks that stand for brush strokes on an animal. They lie along the middle of
/// each stroke and away from its ends, which a quick hand lets run off the animal.
std::vector<Click> clicks_along(const Mask& strokes);

}  // namespace herdmask
