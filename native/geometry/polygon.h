#pragma once

#include <span>
#include <vector>

#include <opencv2/core.hpp>

#include "geometry/mask.h"

namespace herdmask {

/// A closed outline in image coordinates (see prompt.h). The first vertex is not repeated.
using Ring = std::vector<cv::Point2f>;

/// How far, in pixels, a simplified outline may stray from the mask's edge. Small or thin pieces
/// are held closer. With a tolerance of 0, filling the outline gives the mask back exactly.
inline constexpr float default_tolerance = 1.0F;

/// One ring for each piece of the mask, largest first. Holes are cut in through thin channels.
/// No ring crosses itself, and each has three vertices or more.
std::vector<Ring> to_polygons(const Mask& mask, float tolerance = default_tolerance);

/// The whole mask as one ring that never crosses itself, its pieces joined by thin bridges.
/// Empty only if the mask is.
Ring to_single_ring(const Mask& mask, float tolerance = default_tolerance);

/// In square pixels.
double area(const Ring& ring);

/// The pixels whose centres lie inside any of the rings.
Mask fill(std::span<const Ring> rings, cv::Size image_size);
inline Mask fill(const Ring& ring, cv::Size image_size) { return fill({&ring, 1}, image_size); }

}  // namespace herdmask
