#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "cvat/ledger.h"
#include "geometry/animal.h"
#include "jobs/track_seeds.h"

namespace herdmask::cvat {

/// What a person drew or edited for one animal on one frame.
struct Mark {
  const Json* shape = nullptr;
  /// A shape of its own and not a keyframe, so the animal's track must leave this frame to it.
  bool plain = false;
  Prompt prompt;  ///< A mask or a box.

  [[nodiscard]] bool says_outside() const;
};

/// One animal in a job.
struct Subject {
  Id label = 0;
  Id group = 0;
  const Json* track = nullptr;
  std::map<int, Mark> marks;
  /// The masks that an earlier run made for it and nobody has changed.
  std::vector<const Json*> our_masks;
  /// It has a track by some other model, or by a herdmask whose ledger we lack.
  bool taken = false;

  /// The latest mark up to this frame, or else the first.
  [[nodiscard]] const Mark& mark_for(int frame) const;
};

/// Sorts a job's annotations into animals. A track is one animal, and so are plain shapes of one
/// group and label. Other plain shapes are placed frame by frame, by where the animals known so far
/// have got to. It points into the annotations, which must outlive it.
class Herd {
 public:
  /// Only these labels are looked at, or all if there are none.
  Herd(const Json& annotations, const Job& job, const Ledger& ledger, const std::set<Id>& labels);

  /// An animal's id is its place here plus one.
  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }
  [[nodiscard]] Seeds seeds() const;

  /// The earliest frame with shapes still to be placed.
  [[nodiscard]] std::optional<int> next_to_place() const;
  /// Whether one of them could be a known animal, so that it must be tracked to there.
  [[nodiscard]] bool needs_tracking_to_place() const;
  /// Gives each shape on that frame to the tracked animal that it covers, or makes it a new one.
  void place(const std::vector<Animal>& tracked);

 private:
  struct Sighting {
    std::size_t subject;
    Prompt prompt;
  };

  void add_track(const Json& track);
  void add_shape(const Json& shape);
  Subject& subject_for(Id label, Id group);
  /// Moves loose shapes on this frame to the subjects that they match best, one each.
  void match(int frame, const std::vector<Sighting>& sightings);
  void claim_gaps();
  [[nodiscard]] bool could_take(const Subject& subject, int frame, const Mark& mark) const;

  const Job& job_;
  const Ledger& ledger_;
  std::set<Id> our_groups_;
  std::vector<Subject> subjects_;
  std::map<int, std::vector<Mark>> loose_;
};

/// A polygon's or mask's pixels, or the upright box round a rectangle.
Prompt prompt_of(const Json& shape, cv::Size size);

/// 0 for none.
Id group_of(const Json& object);

}  // namespace herdmask::cvat
