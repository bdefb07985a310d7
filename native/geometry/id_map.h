#pragma once

#include <vector>

#include "geometry/animal.h"

namespace herdmask {

/// One animal for each value above 0, in order of id. Throws LimitError if there are more than
/// `spare` beyond the limit for a frame.
std::vector<Animal> split_ids(const cv::Mat1w& ids, std::size_t spare = 0);

/// Each pixel's id, or 0. Where animals overlap the smaller lies on top, so that none is hidden.
/// Ids have to be from 1 to 255.
cv::Mat1b paint_ids(std::vector<Animal> animals, cv::Size image_size);

/// Throws LimitError if one frame cannot have this many.
void check_animal_count(std::size_t count);
/// The same for the ids of a frame's shapes, where each 0 is an animal of its own. Readers call it
/// before they draw any, as bitmaps can be far larger than their file.
void check_shape_ids(const std::vector<int>& ids);

}  // namespace herdmask
