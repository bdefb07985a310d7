#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "common/progress.h"
#include "jobs/track_review.h"
#include "jobs/track_seeds.h"
#include "jobs/tracker.h"
#include "media/frame_source.h"

namespace herdmask {

/// Frames `first`, `first + step`, ... up to and including `last`.
struct FrameRange {
  int first = 0;
  std::optional<int> last;  ///< The video's last frame if not given, or if past it.
  int step = 1;

  [[nodiscard]] bool spans(int index) const { return index >= first && (!last || index <= *last); }
};

struct TrackOptions {
  /// Labelled frames between `first` and `last` are tracked even where they fall off the step.
  FrameRange range;
  /// Where work is saved as it is done. A later job with this folder resumes a stopped one, and
  /// after a correction recomputes only what follows from it. If empty, nothing outlasts the job.
  std::filesystem::path state_folder;
  /// Called from next() before each frame is computed, on the caller's thread.
  Progress progress;
  /// Gives every animal that has no track one of its own, under the lowest id that is free. There
  /// then need be no seeds.
  bool find_new = false;
};

struct TrackSummary {
  int frames = 0;    ///< Given out so far.
  int computed = 0;  ///< Frames tracked by this job, in either direction, and not found saved.
  std::vector<FrameSpan> damaged;
  std::vector<FrameToCheck> to_check;  ///< The most doubtful first.
  int newcomers = 0;                   ///< Animals that were found, and not seeded.
  /// The unlabelled frame that shows the animals best, and so would teach the most as a seed.
  std::optional<int> best_to_label;
};

/// Throws InputError unless the seeds and the range suit these frames. It needs no model, so call
/// it before loading one.
void check_tracking(FrameSource& frames, const Seeds& seeds, const FrameRange& range,
                    bool find_new = false);

/// Tracks each animal forwards from its first label, through any later ones, and backwards from it.
///
///     TrackJob job(*frames, seeds, tracking_with(model), {.state_folder = folder});
///     while (const auto frame = job.next()) use(*frame);
///
/// The results are the same whether computed in one go, resumed or corrected. The job reads
/// `frames` ahead on a thread of its own, so nothing else may read them until it is destroyed.
class TrackJob {
 public:
  /// Throws as check_tracking does, and InputError if the state folder is in use or is of a newer
  /// format.
  TrackJob(FrameSource& frames, Seeds seeds, Tracking tracking, TrackOptions options = {});
  ~TrackJob();

  /// The numbers of the frames in the range, ascending, without those that the source leaves out.
  [[nodiscard]] const std::vector<int>& frame_numbers() const;

  /// The next frame in ascending order, with every animal in order of id, absent ones included.
  /// A found animal is listed from its first frame until its track ends.
  /// A damaged frame is passed over, unless it is labelled: then it holds its labels alone.
  /// After a throw the job is spent, and a new one carries on from what was saved.
  std::optional<TrackedFrame> next();

  [[nodiscard]] TrackSummary summary() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask
