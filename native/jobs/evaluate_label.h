#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/finder.h"
#include "formats/annotations.h"
#include "measure/matches.h"

namespace herdmask {

struct LabelTrial {
  int examples = 0;
  /// Each draws other examples. With no examples there is one.
  int draws = 5;
  std::uint64_t seed = 1;
  /// Whether learning also sees the scored images, without their labels, as `label` does.
  bool pseudo_labels = true;
  Progress progress;
};

struct LabelScores {
  std::vector<Matches> draws;
  int images = 0;
  /// Means. Neither includes the encoder's pass over an example or a scored image.
  double learn_seconds = 0;
  double seconds_per_image = 0;

  /// Over the draws, as in `mean(&Matches::f1)`.
  [[nodiscard]] double mean(double (Matches::*measure)() const) const;
};

/// Scores every second one of `images`, which come from read_dataset, and draws the examples from
/// the others. Throws InputError if there are too few for that.
LabelScores evaluate_label(const Finder& finder, Segmenter& segmenter,
                           std::span<const StoredImage> images, const LabelTrial& trial);

}  // namespace herdmask
