#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "engine/model.h"
#include "engine/refiner_training.h"
#include "jobs/evaluate_clicks.h"
#include "nets/ua_mhff/config.h"

// Each job writes the weights to `out`, and a plot of IoU against clicks beside them with the
// extension .svg. Until it ends it keeps `out`.checkpoint, from which the same call resumes.
// They throw InputError for bad or too little data, and Error if training diverges.

namespace herdmask {

struct TrainingOptions {
  std::filesystem::path out;
  /// One image in five is held out, up to this many.
  int most_held_out = 20;
  learn::Schedule schedule;
  double generated = 0;  ///< The share of scenes that are generated, and not photos.
  Progress progress;

  /// Throws InputError if `out` cannot take weights.
  void check() const;
  [[nodiscard]] std::filesystem::path checkpoint() const;
  /// `run` names the data and the network, and is logged.
  [[nodiscard]] learn::Course course(const std::string& run) const;
};

/// The defaults adapt the model's refiner to a farm in a few minutes of a small processor.
struct RefinerTrainingOptions : TrainingOptions {
  RefinerTrainingOptions() {
    schedule = {.steps = 1500, .batch = 8, .rate = 3e-4};
    generated = 0.6;  // On a few photos alone it learns them by heart, and heeds clicks less.
  }

  int scenes = 0;  ///< How many go through the encoder. 0 is two for every 15 steps.
  bool from_scratch = false;
  /// Writes nothing if the held-out animals need more clicks than before.
  bool only_if_better = false;
};

/// The defaults are the paper's.
struct UaMhffTrainingOptions : TrainingOptions {
  UaMhffTrainingOptions() {
    schedule = {.steps = 0,
                .batch = 8,
                .optimizer = learn::Optimizer::sgd,
                .rate = 0.02,
                .weight_decay = 4e-5,
                .steady = 3.0 / 33};
  }

  /// Sets the schedule's steps if those are 0. An epoch has a sample for each animal.
  double epochs = 33;
  ua_mhff::NetworkConfig network;
};

struct TrainingReport {
  /// On the held-out images, if there are any.
  std::optional<ClickScores> before, after;
  std::vector<float> losses;
  /// The model with what was learned, or null if it was worse and so not written.
  std::shared_ptr<const Model> model;

  /// By clicks to 90% IoU.
  [[nodiscard]] bool worse() const {
    return before && after && after->clicks_to(0.9) > before->clicks_to(0.9);
  }
};

/// `images` come from read_dataset, or are any others that have a `file`.
TrainingReport train_refiner(const std::shared_ptr<const Model>& model,
                             std::span<const StoredImage> images,
                             const RefinerTrainingOptions& options);

/// Of `machine`, the device, precision and threads count.
TrainingReport train_ua_mhff(ModelOptions machine, std::span<const StoredImage> images,
                             const UaMhffTrainingOptions& options);

}  // namespace herdmask
