#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cvat/job.h"
#include "jobs/track.h"

namespace herdmask::cvat {

struct TrackSettings {
  /// Only animals with these labels, or all if there are none.
  std::vector<std::string> labels;
  /// Animals that have no track yet get grouped masks in place of one.
  bool masks = false;
  /// Holds a folder for each job: its ledger, backups and saved work.
  std::filesystem::path state_root;
  Progress progress;
  /// Called only once a job has been found fit to track.
  std::function<Tracking()> tracking;
  /// Told what was done to each job.
  std::function<void(const std::string& outcome, const TrackSummary&)> report;
};

/// Tracks the animals that people have marked in a job, and writes the results to it. Whatever a
/// person made or edited stays as it is. After a failure, calling it again finishes the work.
void track_job(const Api& api, Id job, const TrackSettings& settings);

/// Tracks a job each time that someone saves a new tag with this label in it. Returns only by
/// throwing, at the start, if a job lacks the label or cannot be written to.
[[noreturn]] void watch_jobs(const Api& api, const std::vector<Id>& jobs, const std::string& tag,
                             std::chrono::duration<double> interval, const TrackSettings& settings);

}  // namespace herdmask::cvat
