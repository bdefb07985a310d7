#pragma once

#include <vector>

#include "geometry/prompt.h"

namespace herdmask {

/// What a person gave for one animal on one frame.
struct Seed {
  int frame = 0;
  int id = 0;  ///< From 1. Seeds with one id are one animal.
  /// A mask alone is kept exactly, and an empty one says that the animal is absent here. Clicks or
  /// a box are outlined first.
  Prompt prompt;

  [[nodiscard]] bool needs_outlining() const { return prompt.box || !prompt.clicks.empty(); }
  [[nodiscard]] bool says_absent() const {
    return !needs_outlining() && (!prompt.mask || prompt.mask->empty());
  }
};

using Seeds = std::vector<Seed>;

}  // namespace herdmask
