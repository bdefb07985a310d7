#pragma once

#include <span>
#include <vector>

#include "geometry/mask.h"

namespace herdmask {

/// A mask as CVAT's API has it: runs along the rows of its box, then the box's left, top, right and
/// bottom, all inclusive. An empty mask is {1, 0, 0, 0, 0}.
std::vector<int> to_cvat_rle(const Mask& mask);

/// Takes doubles because CVAT sends the numbers back as such. Throws InputError if they are no
/// mask.
Mask from_cvat_rle(std::span<const double> points, cv::Size image_size);

}  // namespace herdmask
