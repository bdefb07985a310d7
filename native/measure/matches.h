#pragma once

#include <span>

#include "geometry/mask.h"

namespace herdmask {

/// How many found animals were true ones, at an IoU of 0.5. Add up images with +=.
struct Matches {
  int matched = 0;
  int found = 0;
  int expected = 0;

  /// Pixels of `ignored` do not count.
  static Matches of(std::span<const Mask> found, std::span<const Mask> truth, const Mask& ignored);

  Matches& operator+=(const Matches& other);
  /// Each is 1 if there was nothing to get wrong.
  [[nodiscard]] double precision() const;
  [[nodiscard]] double recall() const;
  [[nodiscard]] double f1() const;
};

}  // namespace herdmask
