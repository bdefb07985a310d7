#pragma once

#include "engine/embedding.h"
#include "engine/finder.h"
#include "engine/one_shot.h"

namespace herdmask {

struct Finder::State {
  /// Takes the labels and the animals' size from the head's settings.
  State(std::shared_ptr<const Model> model, OneShot head);

  /// Every outline that the head leads to, doubtful ones too, the surest first.
  [[nodiscard]] std::vector<Outlined> search(const Embedding& embedding, const Opinion& whole,
                                             const LazyImage& image, std::span<const Mask> known,
                                             const Progress& progress) const;

  std::shared_ptr<const Model> model;
  OneShot head;
  std::vector<std::string> labels;
  /// The share_of a smallish example, or 0 if there were none.
  double animal_share = 0;
  std::string version;
};

/// The side of a square of the mask's area, over that of its image.
double share_of(const Mask& mask);

/// How many tiles along each side it takes to see animals of this share well: 1 for most.
int tiles_for(double animal_share, const Embedding& embedding);

/// The image at its full size.
Image full_picture(const Embedding& embedding, const LazyImage& image);

}  // namespace herdmask
