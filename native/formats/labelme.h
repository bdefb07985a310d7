#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/annotations.h"
#include "formats/json.h"

// What reading a Labelme file and editing one in place have in common.

namespace herdmask::labelme {

/// The member that holds what Labelme has no place for, and its version.
inline constexpr const char* own_key = "herdmask";
inline constexpr int own_format = 1;
inline constexpr int highest_id = 1'000'000;

/// Negative for none.
std::int64_t group_of(const Json& shape);
std::string kind_of(const Json& shape);
bool is_points(const Json& shape);
void draw_shape(const Json& shape, int id, AnnotatedImage& image);
/// Throws InputError unless it is from 1 to highest_id.
int as_id(const Json& value, std::string_view what);
/// The animals that a person marked as out of sight on this frame.
std::vector<int> absent_groups(const Json& document);

}  // namespace herdmask::labelme
