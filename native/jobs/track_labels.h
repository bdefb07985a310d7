#pragma once

#include <map>
#include <vector>

#include "jobs/track.h"

namespace herdmask {

/// Masks that a person gave, by frame and then in order of id.
using Labels = std::map<int, std::vector<Animal>>;

/// The seeds that lie in the range, of the animals that are seen there. Throws as check_tracking.
Seeds usable_seeds(FrameSource& frames, Seeds seeds, const FrameRange& range, bool find_new);

/// Turns clicks and boxes into masks. Throws InputError if that leaves an animal with none.
Labels outline_seeds(FrameSource& frames, const Seeds& seeds, const Tracking& tracking,
                     const Progress& progress);

/// By id, the first frame on which each animal is seen.
std::map<int, int> first_sightings(const Labels& labels);

}  // namespace herdmask
