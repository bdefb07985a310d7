#pragma once

#include <span>
#include <string_view>

#include "geometry/animal.h"
#include "media/image.h"

namespace herdmask {

/// Tints and outlines each animal in its id's colour, and writes the id on it and `caption` in the
/// top left corner. The caption is ASCII.
void draw_overlay(Image& image, std::span<const Animal> animals, std::string_view caption);

}  // namespace herdmask
