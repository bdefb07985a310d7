#pragma once

#include <string>
#include <string_view>

#include "engine/key_frame.h"
#include "engine/lesson.h"
#include "engine/scene.h"

namespace herdmask {

/// What the head has been taught, and what it has yet to learn.
struct Schooling {
  std::string head;  ///< Its weight file; empty until it is first trained.
  /// The first labelled frame and the latest ones.
  std::deque<Lesson> labelled;
  bool labels_are_new = false;
  /// Sure frames since it was last retrained.
  std::deque<Lesson> pseudo;
  /// By the count of frames.
  int next_lesson = 0;
  int next_retraining = 0;
  float animal_size = 0;  ///< A usual one: see Whereabouts. 0 until there is a lesson.
};

/// What the last look over the whole frame left behind.
struct Watch {
  int last_survey = 0;               ///< By the count of frames.
  bool finding = false;              ///< Whether the last frame asked for new animals.
  int newcomers = 0;                 ///< So far.
  std::deque<cv::Rect2f> strangers;  ///< Animals that got no track.
};

/// All that the propagator knows just after a key frame.
struct TrackingState {
  Tracks tracks;
  cv::Mat1b grey;  ///< The key frame; empty before the first.
  Shapes shapes;
  Scene scene;
  int spacing = 2;  ///< The most frames until the next key frame.
  int frames_since_search = 0;
  int frames = 0;  ///< Given out so far.
  Schooling schooling;
  Watch watch;

  [[nodiscard]] std::string serialize() const;
  /// Throws InputError if the bytes are damaged or of a newer format.
  static TrackingState parse(std::string_view bytes, at::Device device);
};

}  // namespace herdmask
