#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cvat/job.h"
#include "jobs/label.h"

namespace herdmask::cvat {

struct LabelOptions {
  /// The labels that are for animals, or all if there are none.
  std::vector<std::string> labels;
  /// Masks in place of polygons, where the label allows both.
  bool masks = false;
  /// Holds a folder for each job: its ledger, backups and saved work.
  std::filesystem::path state_root;
};

/// Learns from the frames that people have finished in any of these jobs, which must be of one task
/// or project, and labels the bare ones. Results of an earlier run are replaced on frames that
/// nobody has touched. After a failure, calling it again finishes the work.
LabelSummary label_jobs(const Api& api, const std::vector<Id>& jobs, const LabelOptions& options,
                        const LabelSettings& settings);

}  // namespace herdmask::cvat
