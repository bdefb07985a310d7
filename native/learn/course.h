#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/progress.h"
#include "learn/scenes.h"
#include "learn/schedule.h"

namespace herdmask::learn {

struct Checkpoints {
  std::filesystem::path file;  ///< Empty for none.
  /// Differs between runs that must not resume each other: name the data and the network in it.
  std::string run;
  double every_seconds = 30;
};

/// What training any network takes, besides its data.
struct Course {
  Schedule schedule;
  double generated = 0;  ///< The share of scenes that are generated, and not photos.
  Checkpoints checkpoints;
  Progress progress;
};

struct Trained {
  std::string file;  ///< The bytes of a weight file.
  std::vector<float> losses;
};

}  // namespace herdmask::learn
