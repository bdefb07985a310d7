#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "label_studio/box_track.h"

namespace herdmask::label_studio {

using Deadline = std::chrono::steady_clock::time_point;

/// The boxes on one video that need tracking.
class VideoBoxes {
 public:
  /// Takes a result list. If it has boxes on several videos, the last video's are taken.
  explicit VideoBoxes(const Json& regions);

  [[nodiscard]] bool empty() const { return tracks_.empty(); }
  /// The Video tag that they are on. Throws InputError if the config lacks it.
  [[nodiscard]] const Object& video(const Config& config) const;

  /// Returns the regions, tracked. With a deadline, tracking goes forwards first, and then as far
  /// back as time allows; whatever is done when it passes, or when the work is cancelled, is kept.
  Json track(EditorFrames& frames, const Tracking& tracking, TrackOptions options,
             std::optional<Deadline> deadline = {});

 private:
  /// Returns the number of frames tracked.
  int follow(EditorFrames& frames, const Tracking& tracking, const TrackOptions& options);

  std::string object_;
  std::vector<BoxTrack> tracks_;
};

}  // namespace herdmask::label_studio
