#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/mask.h"

namespace herdmask {

/// Lengths of runs of pixels that are outside and inside a mask in turn, starting outside. A run
/// goes on from one line to the next. Cost follows the mask's box, however large the region is.
using Runs = std::vector<std::uint32_t>;

enum class Scan { rows, columns };

/// Runs that cover `region`, which must hold the mask's box. Only the first can be 0.
Runs to_runs(const Mask& mask, cv::Rect region, Scan scan = Scan::rows);

/// Throws InputError unless the runs cover `region` exactly.
Mask from_runs(std::span<const std::uint32_t> runs, cv::Rect region, cv::Size image_size,
               Scan scan = Scan::rows);

}  // namespace herdmask
