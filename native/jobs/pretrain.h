#pragma once

#include <set>
#include <string>

#include "jobs/train.h"

// The cattle paper's base and objectness training. As the jobs of train.h do, each writes its
// weights to `out`, and until then keeps `out`.checkpoint, from which the same call resumes.

namespace herdmask {

struct PretrainingOptions : TrainingOptions {
  PretrainingOptions() {
    most_held_out = 0;
    schedule = {.steps = 3000, .batch = 8, .rate = 3e-3, .weight_decay = 0.05};
  }

  int scenes = 0;                 ///< How many are made. 0 is one for each step.
  std::set<std::string> animals;  ///< Other labels are background. Empty takes them all.
  std::filesystem::path start;    ///< Weights to carry on from, or empty for random ones.
  double width = 0.25;            ///< Of a new Xception-FCN.
};

/// The same image with all that is not outlined ignored, as it may hold more animals.
StoredImage partly_labelled(StoredImage image);

TrainingReport pretrain_finder(const Model& model, std::span<const StoredImage> images,
                               const PretrainingOptions& options);

/// Of `machine`, the device, precision and threads count.
TrainingReport pretrain_xception_fcn(const ModelOptions& machine,
                                     std::span<const StoredImage> images,
                                     const PretrainingOptions& options);

}  // namespace herdmask
