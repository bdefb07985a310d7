#pragma once

#include <cstddef>
#include <span>
#include <vector>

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

}  // namespace herdmask
