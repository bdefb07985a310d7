#pragma once

#include <span>
#include <string>
#include <string_view>

#include "geometry/runs.h"

namespace herdmask {

/// COCO's `counts` as a list: runs down the columns of the whole image.
Runs to_coco_runs(const Mask& mask);
Mask from_coco_runs(std::span<const std::uint32_t> runs, cv::Size image_size);

/// COCO's `counts` as the compressed string that pycocotools writes.
std::string to_coco_string(const Mask& mask);
Mask from_coco_string(std::string_view text, cv::Size image_size);

}  // namespace herdmask
