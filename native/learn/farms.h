#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "learn/collage.h"
#include "learn/scenes.h"

namespace herdmask::learn {

/// Makes scenes in which every animal is outlined or ignored, and nothing else is outlined: what
/// it takes to learn to find them. Any thread may use it.
class FarmMaker {
 public:
  /// Things whose label is not among `animals` are background, unless that set is empty. The
  /// photos must outlive it. Throws InputError if no animal is left.
  FarmMaker(std::span<const Photo> photos, std::set<std::string> animals);

  /// A part of a photo, a little turned and relit.
  [[nodiscard]] Scene photographed(cv::Size size, Random& random) const;
  /// A mosaic of photos, or a herd pasted among other things, seen from the side or from above.
  [[nodiscard]] Scene generated(cv::Size size, Random& random) const;

 private:
  [[nodiscard]] bool is_animal(const Photo::Subject& subject) const;
  [[nodiscard]] const Photo& any_photo(double chance_of_animals, Random& random) const;
  [[nodiscard]] Scene view_of(const Photo& photo, cv::Size size, double most_zoom,
                              Random& random) const;
  [[nodiscard]] Scene herd(cv::Size size, Random& random) const;

  std::set<std::string> animals_;
  /// Photos and whole cut-outs are listed by label, so that rare species get their turn.
  std::vector<std::vector<const Photo*>> with_animals_;
  std::vector<const Photo*> without_;
  std::vector<std::vector<Cutout>> breeds_;
  std::vector<Cutout> clutter_;
};

}  // namespace herdmask::learn
