#pragma once

#include <string_view>

#include "formats/json.h"
#include "geometry/mask.h"

namespace herdmask {

/// The `points` of a CVAT shape whose type is mask, polygon or rectangle. Throws InputError for any
/// other type.
Json to_cvat_points(const Mask& mask, std::string_view type);

}  // namespace herdmask
