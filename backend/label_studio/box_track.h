#pragma once

#include <map>
#include <optional>
#include <vector>

#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "jobs/track.h"
#include "label_studio/editor_frames.h"

namespace herdmask::label_studio {

/// One videorectangle region. Frames count from 0 here, and from 1 in its JSON.
///
/// Tracking runs on from each of the person's keyframes that has not been tracked from as it now
/// stands, up to their next one. The first time, it also runs back from their first.
class BoxTrack {
 public:
  explicit BoxTrack(Json region);

  /// False once it is up to date, and for a track that a person has drawn to its end.
  [[nodiscard]] bool needs_tracking() const { return goes_back_ || !to_follow_.empty(); }
  /// The frames to track forwards, if any.
  [[nodiscard]] std::optional<FrameSpan> span_ahead(int frame_count) const;
  /// The frame to track back from, if any.
  [[nodiscard]] std::optional<int> start_behind() const;
  void add_seeds(int id, const FrameRange& range, cv::Size size, Seeds& seeds) const;

  /// The box is empty where the animal is absent. The first word on a frame stands.
  void add(int frame, cv::Rect box) { tracked_.try_emplace(frame, box); }
  /// The region with what was tracked, and the person's keyframes exactly as they came.
  [[nodiscard]] Json finish(const EditorFrames& frames);

 private:
  /// Replaces our keyframes between `start`, a person's keyframe or -1, and `end`.
  void redraw(int start, int end, const EditorFrames& frames);
  [[nodiscard]] int end_of_span(int start, int frame_count) const;

  Json region_;
  std::map<int, Json> theirs_;
  std::map<int, Json> ours_;
  std::vector<int> to_follow_;
  bool goes_back_ = false;
  std::map<int, cv::Rect> tracked_;
};

}  // namespace herdmask::label_studio
