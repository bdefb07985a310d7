#pragma once

#include <filesystem>
#include <memory>

#include "common/progress.h"
#include "engine/model.h"

namespace herdmask {

/// Where downloads and other state are kept: HERDMASK_HOME, or herdmask in the user's cache.
std::filesystem::path home_folder();

/// Model::load, after downloading the model if it is one of those in models/downloads.json.
std::shared_ptr<const Model> load_model(ModelOptions options, const Progress& progress);

}  // namespace herdmask
