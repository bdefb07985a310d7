#pragma once

#include <map>

#include "engine/one_shot.h"
#include "engine/shape.h"
#include "engine/view.h"

namespace herdmask {

/// Shares out the head's foreground among the animals in `places`. The head says what is animal,
/// but not whose: that comes from where each is `expected`, and one with no such shape can only
/// take a candidate that is nobody's.
Shapes share_foreground(const Opinion& opinion, const std::map<int, Whereabouts>& places,
                        const Shapes& expected);

/// The same, after running the head on the part of the image that holds the places.
Shapes find_with_head(const OneShot& head, const Image& image,
                      const std::map<int, Whereabouts>& places, const Shapes& expected);

}  // namespace herdmask
