#pragma once

#include <string>

#include "engine/model.h"

namespace herdmask {

/// The model's part in the keys of saved tracks and findings. Those do not depend on the refiner,
/// so it stays the same when a release brings a new built-in one.
std::string version_in_saved_work(const Model& model);

}  // namespace herdmask
