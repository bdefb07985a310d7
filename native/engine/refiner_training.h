#pragma once

#include <string>

#include "engine/model.h"
#include "learn/course.h"

namespace herdmask {

struct RefinerCourse : learn::Course {
  /// How many scenes go through the encoder over the whole run.
  int scenes = 0;
  /// Starts from random weights, and not from the model's refiner.
  bool from_scratch = false;
};

/// Trains the refiner on its own outlines, click after click. Throws as learn::train does.
learn::Trained train_refiner(const Model& model, const learn::SceneMaker& maker,
                             const RefinerCourse& course);

}  // namespace herdmask
