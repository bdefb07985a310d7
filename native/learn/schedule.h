#pragma once

#include <cstdint>
#include <string>

namespace herdmask::learn {

enum class Optimizer { sgd, adamw };

/// How long and how fast to learn.
struct Schedule {
  std::int64_t steps = 1000;
  /// If above 0, the schedule is sped up where needed to end in this time. How many steps are then
  /// taken depends on the machine.
  double seconds = 0;
  int batch = 8;
  Optimizer optimizer = Optimizer::adamw;
  double rate = 1e-3;
  double weight_decay = 0;
  /// The rate rises over this share of the run, falls by a power law, and then stays at a
  /// hundredth of its peak for the `steady` share.
  double warm_up = 0.02;
  double steady = 0;
  std::uint64_t seed = 0;

  /// Throws InputError for values that cannot be trained with.
  void check() const;
  /// `done` runs from 0 to 1.
  [[nodiscard]] double rate_at(double done) const;
  [[nodiscard]] std::string describe() const;
};

/// Where a run stands.
struct Moment {
  std::int64_t step = 0;
  double done = 0;  ///< From 0 to 1.
};

}  // namespace herdmask::learn
