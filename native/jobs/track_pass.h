#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobs/state_folder.h"
#include "jobs/track_labels.h"
#include "jobs/track_segment.h"
#include "media/read_ahead.h"

namespace herdmask {

/// One run of a tracker through frames in one direction. Results are computed when first asked for,
/// and saved in segments. Each segment is keyed by all that the tracker had been given, so a later
/// job reuses those that a change of seeds or range cannot have touched.
class TrackPass {
 public:
  struct Plan {
    std::string name;         ///< Of its files.
    std::vector<int> frames;  ///< In the order of tracking.
    Labels labels;
    std::function<std::vector<Mask>(int index)> taken;  ///< See FrameToTrack.
    std::function<bool(int index)> find_new;            ///< Likewise.
  };

  /// What the passes of a job share.
  struct Context {
    const Tracking& tracking;
    ReadAhead& reader;
    cv::Size size;
    /// If null, nothing is saved, and results must be asked for in order.
    const StateFolder* folder = nullptr;
    ContentKey key;  ///< Of the video and the model.
    std::function<void()> before_frame;
  };

  TrackPass(Plan plan, const Context& context);

  /// The result for a frame of the plan; nothing if the frame is damaged.
  std::optional<TrackedFrame> result(int index);

  /// Saves the results so far, and the tracker's state after them.
  void close_segment();

  [[nodiscard]] const std::vector<int>& frames() const { return plan_.frames; }
  [[nodiscard]] int length() const { return static_cast<int>(plan_.frames.size()); }
  /// Frames found saved or given to the tracker.
  [[nodiscard]] int done() const { return std::min(seen_, length()); }
  [[nodiscard]] int computed() const { return computed_; }

 private:
  [[nodiscard]] FrameToTrack input_at(int place) const;
  ContentKey inputs_key(int seen);
  [[nodiscard]] std::string file_name(int place, std::string_view kind) const;

  void resume();
  void advance();
  void collect(const std::vector<TrackedFrame>& finished);
  void thin_checkpoints();

  Plan plan_;
  const Context& context_;
  std::vector<ContentKey> keys_;  ///< Of the first 0, 1, 2... inputs, as far as needed yet.

  bool resumed_ = false;
  std::unique_ptr<Tracker> tracker_;
  int seen_ = 0;
  int computed_ = 0;
  std::deque<bool> awaited_;  ///< For each frame seen but not given out: false if it is damaged.

  std::vector<int> segment_begins_;
  std::vector<int> checkpoints_;  ///< The places from which the tracker can carry on.
  TrackSegment open_;             ///< Follows the saved ones.
  TrackSegment loaded_;
};

}  // namespace herdmask
