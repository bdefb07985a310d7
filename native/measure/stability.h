#pragma once

#include <optional>

#include "geometry/mask.h"

namespace herdmask {

/// The DAVIS 2016 measure T for two masks in a row: how much the outline's shape changes, whatever
/// its place and size. Lower is steadier. There is none if either mask is too small for an outline.
std::optional<double> instability(const Mask& before, const Mask& after);

}  // namespace herdmask
