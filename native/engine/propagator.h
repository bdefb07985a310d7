#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model.h"
#include "geometry/animal.h"
#include "media/image.h"

namespace herdmask {

struct FrameToTrack {
  int index = 0;  ///< Only handed back: frames are taken in the order given.
  Image image;    ///< Shared, not copied, so it must not be written to afterwards.
  /// Masks that a person gave. Each comes back exactly, and starts or corrects its id's track.
  /// An empty mask says that the animal is absent here.
  std::vector<Animal> labelled;
  /// Masks of other animals, from an earlier pass, which no track may take pixels from.
  std::vector<Mask> taken;
  /// Whether animals that have no track get one. Their ids run down from -1.
  bool find_new = false;
};

struct TrackedFrame {
  int index = 0;
  /// Every animal labelled so far, and each found one until its track ends, in order of id, absent
  /// ones included. Tracks never overlap.
  std::vector<Animal> animals;
  /// How much a person's look would be worth, from 0 to 1.
  float doubt = 0;
};

/// What the head that looks over the whole frame is taught.
enum class Learning {
  off,           ///< Nothing, and it is consulted only where nothing else would do.
  labels,        ///< The labelled frames.
  pseudo_labels  ///< Those, and the frames on which the tracks are sure.
};

struct PropagatorOptions {
  Learning learning = Learning::pseudo_labels;
  /// Outlines each frame with the head, without SAM's memory or decoder, as Xception-FCN always
  /// does.
  bool head_alone = false;
  /// The bytes of a finder's file, to start from in place of the one built in, and their name.
  std::string finder;
  std::string finder_origin;
};

/// Carries labelled animals through frames of one size, in one direction. It holds a few frames
/// back, and a frame once given out is final. Not thread-safe.
class Propagator {
 public:
  explicit Propagator(std::shared_ptr<const Model> model, const PropagatorOptions& options = {});
  /// Carries on from checkpoint(), with the results that an unbroken run would have given.
  /// Throws InputError if the checkpoint is damaged or of a newer format.
  Propagator(std::shared_ptr<const Model> model, std::string_view checkpoint,
             const PropagatorOptions& options = {});
  ~Propagator();

  /// Takes the next frame, and returns those that became final, in order.
  std::vector<TrackedFrame> push(FrameToTrack frame);
  /// Returns the frames still held back.
  std::vector<TrackedFrame> finish();
  /// In place of those two, where each frame is needed before the next exists. It is slower.
  TrackedFrame step(FrameToTrack frame);

  /// The state just after the last frame given out. To resume, push the frames that follow it.
  [[nodiscard]] std::string checkpoint() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask
