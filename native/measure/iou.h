#pragma once

#include "geometry/mask.h"

namespace herdmask {

/// Intersection over union, leaving `ignored` pixels out of both. It is 1 if nothing is left.
/// This is also the DAVIS measure J.
double iou(const Mask& a, const Mask& b, const Mask& ignored = {});

/// The DAVIS measure F: how much of each mask's boundary lies near the other's, where near is 0.8%
/// of the image's diagonal.
double boundary_f(const Mask& truth, const Mask& predicted);

}  // namespace herdmask
