#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/flow.h"
#include "engine/propagator.h"
#include "engine/sighting.h"

namespace herdmask {

class OneShot;

using Tracks = std::map<int, Track>;

/// What outlines the animals: SAM's memory and decoder or, where `networks` is null, the head.
struct Eyes {
  const Networks* networks = nullptr;
  std::function<const OneShot&()> head;
};

/// What the networks find on one frame, from one pass of the encoder. Nothing changes in the
/// tracks until commit(), so a frame can be given up for a nearer one.
class KeyFrame {
 public:
  struct Hints {
    /// Where each animal to look for is likely to be, a lost one included.
    Shapes expected;
    /// The last key frame's shapes, and the flow to it, if there are any.
    const Shapes* before = nullptr;
    const Flow* flow = nullptr;
    int frames_since = 0;
    /// Whether to look for lost animals over the whole frame.
    bool search = false;
  };

  /// For the frame that the tracks move on to.
  KeyFrame(const Eyes& eyes, const Tracks& tracks, const FrameToTrack& frame, const Hints& hints);

  /// For a frame between two key frames: outlines the `expected` animals, and nothing else.
  static Shapes outline(const Networks& networks, const Tracks& tracks, const FrameToTrack& frame,
                        const Shapes& expected);

  [[nodiscard]] const Shapes& shapes() const { return shapes_; }
  /// What the encoder made of the part with the animals, and of the whole frame, if it was run.
  [[nodiscard]] const std::optional<Encoding>& encoding() const { return encoding_; }
  [[nodiscard]] const std::optional<Encoding>& whole() const { return whole_; }
  /// Whether an animal that was being followed is gone.
  [[nodiscard]] bool lost_any() const { return lost_any_; }
  /// The least IoU of an animal with where it was expected. In a herd the worst few do not count,
  /// so that one restless animal does not slow all.
  [[nodiscard]] float continuity() const { return continuity_; }

  /// Moves the tracks on, and adds the frame to the memory of each animal that is beyond doubt.
  void commit(Tracks& tracks) const;

 private:
  /// Takes the labels as they are, and says where to look for the other animals.
  std::map<int, Whereabouts> plan(const Tracks& tracks, const Hints& hints);
  void search_whole_frame(const Tracks& tracks, const Hints& hints,
                          std::map<int, Whereabouts>& places);
  void look_with_head(const Eyes& eyes, const std::map<int, Whereabouts>& places,
                      const Hints& hints);
  /// Whether a sighting is the track's own animal, and not a look-alike.
  bool is_same_animal(int id, const Shape& shape, const Hints& hints);
  /// An animal that walks off a hidden one can take the first glimpse of it for part of itself.
  void release_emerging();
  void separate(const Hints& hints);

  const Networks* networks_;
  const FrameToTrack& frame_;
  std::map<int, Course> courses_;
  std::optional<Encoding> encoding_;
  std::optional<Encoding> whole_;
  std::map<int, Find> finds_;
  Shapes shapes_;
  bool lost_any_ = false;
  float continuity_ = 1;
};

}  // namespace herdmask
