#pragma once

#include <set>
#include <span>
#include <string>

#include "engine/model.h"
#include "learn/course.h"

namespace herdmask {

/// The cattle paper's two kinds of pre-training differ only in their data. In base training,
/// everything that is outlined counts. In objectness training, only animals do.
struct Pretraining {
  learn::Course course;
  int scenes = 1;                 ///< How many are made, and encoded if there is an encoder.
  std::set<std::string> animals;  ///< The labels that count, or empty for all.
  /// The bytes of a weight file to carry on from, and its name. Empty for random weights.
  std::string start, start_name;
};

learn::Trained pretrain_finder(const Model& model, std::span<const learn::Photo> photos,
                               const Pretraining& plan);

/// Of `machine`, the device, precision and threads count. `width` is for a new network.
learn::Trained pretrain_xception_fcn(const ModelOptions& machine, double width,
                                     std::span<const learn::Photo> photos, const Pretraining& plan);

}  // namespace herdmask
