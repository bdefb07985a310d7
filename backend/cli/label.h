#pragma once

#include "cli/command.h"
#include "jobs/label.h"

// Shared by the commands that label a folder, a CVAT job and a Label Studio project.

namespace herdmask::cli {

struct LabelCommand {
  ModelOptions model;
  LabelSettings settings;
  bool json = false;

  /// Adds --examples, --images, --finder, --json and the model's options.
  void add_options(CLI::App& command);
  /// Runs `job` with the settings, and prints its summary.
  void run(const std::function<LabelSummary(const LabelSettings&)>& job);
};

}  // namespace herdmask::cli
