#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "jobs/track.h"
#include "label_studio/config.h"
#include "label_studio/media.h"

namespace herdmask::label_studio {

struct TrackSettings {
  Reach reach;
  /// Holds a folder for each task in progress.
  std::filesystem::path state_root;
  Progress progress;
  /// Called only once there is something to track.
  std::function<Tracking()> tracking;
};

/// A video project, reached through the API and so under no time limit.
class Project {
 public:
  /// Throws InputError unless its labelling config has boxes on video.
  Project(std::shared_ptr<Api> api, int id);

  [[nodiscard]] std::vector<std::int64_t> tasks() const;

  /// Tracks the boxes of the task's latest annotation or draft, and stores the result as a
  /// prediction in place of any earlier one of ours. Annotations are only read. False if there was
  /// nothing to track, or the prediction is there already.
  bool track(std::int64_t task, const TrackSettings& settings) const;

 private:
  std::shared_ptr<Api> api_;
  int id_;
  Config config_;
};

}  // namespace herdmask::label_studio
