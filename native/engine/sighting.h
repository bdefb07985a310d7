#pragma once

#include "engine/animal_memory.h"
#include "engine/shape.h"
#include "engine/track.h"

namespace herdmask {

/// The networks' best answer for one animal, and the shape that it gives: empty if absent.
struct Find {
  Sighting sighting;
  Shape shape;
};

/// Looks for a track's animal in a region. Memory alone knows only how the animal looks, and
/// among look-alikes it takes in a neighbour or hops to one. `expected`, which may be empty, is
/// where flow puts the animal, and is used to undo both.
Find find_animal(const Networks& networks, const Encoding& encoding, const sam2::Region& region,
                 const Track& track, const Shape& expected);

}  // namespace herdmask
