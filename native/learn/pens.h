#pragma once

#include <span>

#include "learn/collage.h"

// The parts of a made-up pen or field. `pixels` is the length of an animal in it.

namespace herdmask::learn {

/// Covers the scene, or from the side its lower part, with concrete, slats or rough ground.
void add_floor(Scene& scene, double pixels, bool from_above, Random& random);

/// A plain shape, such as a mat, a trough or a pipe.
Cutout fitting(Random& random);

/// An animal's likeness from above, made from a photo of its side: long, and with no legs.
Cutout seen_from_above(const Cutout& animal, Random& random);

/// Pastes a herd of the members, which from above lie side by side and from the side hide each
/// other. One that ends up almost hidden is marked as ignored.
void add_herd(Scene& scene, std::span<const Cutout> members, double pixels, bool from_above,
              Random& random);

/// Lamps and shade.
void light_unevenly(Image& image, Random& random);

}  // namespace herdmask::learn
