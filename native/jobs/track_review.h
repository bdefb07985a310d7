#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "geometry/animal.h"

namespace herdmask {

/// Frames `first` to `last`, inclusive.
struct FrameSpan {
  int first = 0;
  int last = 0;

  bool operator==(const FrameSpan&) const = default;
};

struct FrameToCheck {
  int index = 0;
  float doubt = 0;  ///< How much a person's look would be worth, from 0 to 1.
  int id = 0;       ///< The animal to look at.
};

/// The most doubtful of `frames`, which are in order of time, ranked. Neighbours share their cause
/// and one correction mends them all, so those chosen lie apart.
std::vector<FrameToCheck> most_worth_checking(std::span<const FrameToCheck> frames,
                                              std::size_t count = 10);

/// How good a seed a frame would make: higher for more animals that are sure, large, inside the
/// picture and clear of each other. 0 if it has none, or has a person's label already.
float merit_as_seed(std::span<const Animal> animals);

}  // namespace herdmask
