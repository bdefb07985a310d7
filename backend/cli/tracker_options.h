#pragma once

#include <string>

#include "cli/command.h"
#include "jobs/tracker.h"

namespace herdmask::cli {

struct TrackerOptions {
  ModelOptions model;
  std::string learn = "pseudo-labels";
  bool head_alone = false;
  std::string finder;
};

/// Adds --learn, --head-alone, --finder and the model's options.
void add_tracker_options(CLI::App& command, TrackerOptions& options);

Tracking load_tracking(const TrackerOptions& options);

}  // namespace herdmask::cli
