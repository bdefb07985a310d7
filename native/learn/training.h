#pragma once

#include <functional>
#include <vector>

#include "learn/course.h"
#include "nets/parameters.h"

namespace herdmask::learn {

/// Runs the network on one batch and returns its loss.
using Lesson = std::function<Tensor()>;

/// Gets a step's batch ready. It is called for consecutive steps. With a GPU, that happens on
/// another thread while the step before is being taken.
using Curriculum = std::function<Lesson(const Moment& moment)>;

/// The training loop of every network. It changes the parameters in place, resumes from the
/// checkpoint if there is one, and leaves it for the caller to remove once the result is safe.
/// Returns the loss at each step. Throws Error if the loss diverges.
std::vector<float> train(const Parameters& parameters, const Curriculum& curriculum,
                         const Course& course);

}  // namespace herdmask::learn
