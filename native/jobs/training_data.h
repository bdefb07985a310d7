#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/progress.h"
#include "formats/annotations.h"
#include "learn/scenes.h"

namespace herdmask {

/// Annotated images, split into those to learn from and those to judge the result on.
struct TrainingData {
  learn::SceneMaker scenes;
  std::vector<StoredImage> held_out;
  /// Says how much there is, and differs if any picture or mask does.
  std::string summary;
};

/// Reads every image and mask, so that a fault is found before any training. Images with no
/// outlined animal are left out, and one in five, up to `most_held_out`, is held out. Throws
/// InputError for a bad file or too little data.
TrainingData read_training_data(std::span<const StoredImage> images, int most_held_out,
                                const Progress& progress);

}  // namespace herdmask
