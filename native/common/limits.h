#pragma once

#include <cstddef>
#include <cstdint>

/// Input past these is refused with a LimitError before any work is spent on it.
namespace herdmask::limits {

inline constexpr std::int64_t image_pixels = 100'000'000;
inline constexpr std::size_t request_bytes = std::size_t{256} << 20;
inline constexpr std::size_t clicks = 200;
inline constexpr std::size_t animals_per_frame = 250;
inline constexpr int png_ids = 254;
inline constexpr int json_depth = 64;

}  // namespace herdmask::limits
