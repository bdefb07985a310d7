#pragma once

#include <opencv2/core.hpp>

#include "engine/animal_memory.h"
#include "engine/shape.h"
#include "engine/view.h"

namespace herdmask {

/// How an animal has been moving, and the rules for giving it its id back once it was lost.
///
/// Livestock look alike, so appearance proves nothing. A lost animal resumes only where it could
/// have got to, and only while no look-alike could have taken its place.
struct Course {
  enum class Status {
    seen,
    hidden,    ///< Lost inside the frame.
    departed,  ///< Lost at the frame's edge.
    ended      ///< Until it is labelled again.
  };

  /// For this many frames after a loss, every key frame looks for the animal where it was, and a
  /// look-alike elsewhere does not end its track.
  static constexpr int brief_loss = 24;

  Status status = Status::ended;
  cv::Rect2f box;        ///< Where it was last seen.
  float size = 0;        ///< See Whereabouts.
  float area = 0;        ///< When it was last seen.
  float full_area = 0;   ///< Its area when nothing hides it.
  cv::Point2f velocity;  ///< Pixels a frame.
  int frames_unseen = 0;
  cv::Rect2f rival;  ///< Where a look-alike was last seen near the place of the loss.
  int rivals_seen = 0;

  [[nodiscard]] bool lost() const { return status == Status::hidden || status == Status::departed; }
  /// Whether much of the animal was out of sight when it was last seen.
  [[nodiscard]] bool mostly_hidden() const { return area < 0.6F * full_area; }
  /// Whether a shape is so much larger than the animal that it has likely taken in another.
  [[nodiscard]] bool outgrown_by(const Shape& shape) const { return shape.area > 1.4F * full_area; }
  /// Where to look for it if it is expected at `place`.
  [[nodiscard]] Whereabouts round(cv::Rect2f place) const {
    return {place, size, 1 - area / full_area};
  }
  /// Where to look for it while it is lost.
  [[nodiscard]] Whereabouts whereabouts(cv::Size frame_size) const;

  /// Call once for each key frame, before what was found there.
  void advance(int frames);
  void see(const Shape& shape, cv::Size frame_size);
  void lose(cv::Size frame_size);
  /// Notes an animal like this one that is not it.
  void note_rival(const Shape& shape);

  /// Whether `shape`, found while the animal is lost, can only be it.
  [[nodiscard]] bool can_resume_as(const Shape& shape, cv::Size frame_size) const;
};

/// Whether a shape runs into the frame's edge, so that some of the animal is likely outside.
bool at_edge(const Shape& shape, cv::Size frame_size);

struct Track {
  Course course;
  AnimalMemory memory;
};

}  // namespace herdmask
