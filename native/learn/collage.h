#pragma once

#include "learn/augment.h"

namespace herdmask::learn {

/// An animal lifted from its photo.
struct Cutout {
  Image image;
  cv::Mat1b mask;
};

Cutout cut_out(const Scene& scene, int id);

/// How a pasted animal is repainted. Most training photos show pale ones.
enum class Coat { own, dark, piebald };

Coat random_coat(Random& random);

struct Placement {
  int id = 0;
  cv::Point2d centre;
  double pixels = 0;  ///< Its length once pasted.
  double degrees = 0;
  Coat coat = Coat::own;
};

/// Pastes the animal in front of everything, slightly bent, with a soft edge and perhaps a shadow.
void paste(Scene& scene, const Cutout& animal, const Placement& placement, Random& random);

/// Draws a fence of parallel bars in front of everything.
void add_rails(Scene& scene, double animal_pixels, Random& random);

}  // namespace herdmask::learn
