#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/propagator.h"
#include "jobs/track_seeds.h"

namespace herdmask {

/// Whether a tracker found this animal itself, and has given it an id of its own choosing.
inline bool is_found(const Animal& animal) { return animal.id < 0; }

/// Numbers the animals that the two passes found, in the order in which they come into view. Each
/// takes the lowest id that is free, so that labelling some of them leaves the others' ids alone.
class Newcomers {
 public:
  explicit Newcomers(const Seeds& seeds);

  /// Takes both passes' results for the frame from which they look in opposite directions.
  void match(const TrackedFrame& forwards, const TrackedFrame& backwards);
  [[nodiscard]] bool are_matched() const { return matched_; }

  /// Adds what one pass found to a frame's seeded animals, which keep their pixels. Frames come in
  /// ascending order.
  void add(std::vector<Animal> found, bool forwards, std::vector<Animal>& animals);

  [[nodiscard]] int count() const { return static_cast<int>(ids_.size()); }

 private:
  std::set<int> seeded_;
  int last_id_ = 0;
  bool matched_ = false;
  /// The forward pass's id for an animal, by the backward pass's.
  std::map<int, int> going_on_as_;
  /// By whether the pass is the forward one, and its id.
  std::map<std::pair<bool, int>, int> ids_;
};

}  // namespace herdmask
