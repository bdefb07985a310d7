#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace herdmask {

/// Up to `most` of the numbers below `count`, ascending and evenly spaced, with the first and last:
/// each camera or day of a sorted set then has its share.
inline std::vector<std::size_t> spread(std::size_t count, std::size_t most) {
  std::vector<std::size_t> places(std::min(count, most));
  for (std::size_t i = 1; i < places.size(); ++i) places[i] = i * (count - 1) / (places.size() - 1);
  return places;
}

}  // namespace herdmask
