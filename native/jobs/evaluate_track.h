#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/progress.h"
#include "jobs/tracker.h"
#include "measure/track_scores.h"

namespace herdmask {

struct TrackEvaluationOptions {
  std::filesystem::path data;          ///< In the DAVIS layout.
  std::vector<std::string> sequences;  ///< All of them if empty.
  /// The last frame to score. If not given, each video's last annotated frame is left out, as in
  /// DAVIS. Its first always is.
  std::optional<int> last;
  /// If given, nothing is tracked: the folders in here, one for each video, are scored instead.
  std::filesystem::path predictions;
  /// If given, the tracks are also written here, as a folder of PNGs for each video.
  std::filesystem::path out;
  Progress progress;
};

struct SequenceEvaluation {
  std::string name;
  std::map<int, TrackScore> animals;
  int frames_scored = 0;
  int frames_tracked = 0;
  double seconds = 0;  ///< Spent decoding and tracking.
};

/// Tracks each animal from its first annotation, and scores the tracks against the rest. `load` is
/// called once the data is known to be usable.
std::vector<SequenceEvaluation> evaluate_tracking(const TrackEvaluationOptions& options,
                                                  const std::function<Tracking()>& load);

}  // namespace herdmask
