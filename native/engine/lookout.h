#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/survey.h"
#include "engine/track_learner.h"

namespace herdmask {

/// The tracks see only what is near them. The lookout teaches the head on their key frames, and
/// has it look over the whole frame now and then: for drift, for lost animals, and for new ones.
class Lookout {
 public:
  /// Works on `state`, and keeps nothing else that a resumed run would miss.
  Lookout(std::shared_ptr<const Model> model, PropagatorOptions options, TrackingState& state);

  /// Readies the calling thread.
  void enter() const;
  [[nodiscard]] const Eyes& eyes() const { return eyes_; }

  /// Call once `found` is committed and its frames are counted. Returns the frame's shapes, with
  /// those of the animals that came back or arrived, whose tracks it starts.
  Shapes review(const FrameToTrack& frame, const KeyFrame& found, const KeyFrame::Hints& hints);

 private:
  /// One key frame, while it is reviewed.
  struct Round {
    const FrameToTrack& frame;
    const KeyFrame::Hints& hints;
    Shapes shapes;
    std::optional<Survey> survey;
    std::vector<Shape> strangers;

    [[nodiscard]] bool saw_leaving(const Track& track) const {
      return track.course.status == Course::Status::departed &&
             track.course.frames_unseen <= hints.frames_since;
    }
    /// The pixels that belong to a track, of this pass or another.
    [[nodiscard]] std::vector<Mask> known() const;
  };

  [[nodiscard]] bool is_sought(const Course& course) const;
  [[nodiscard]] bool survey_due(const Round& round) const;
  void survey(Round& round, const KeyFrame& found);
  void end_tracks_that_left_in_company(const Round& round);
  void resume_lost(Round& round);
  void admit_newcomers(Round& round);
  void teach(const Round& round, const KeyFrame& found);

  std::shared_ptr<const Model> model_;
  PropagatorOptions options_;
  TrackingState& state_;
  TrackLearner learner_;
  Eyes eyes_;
};

}  // namespace herdmask
