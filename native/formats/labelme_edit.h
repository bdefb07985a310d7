#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/annotations.h"

// Changes the animals of a Labelme file, and keeps all else in it: other shapes, and whatever
// members other tools gave the file or its shapes.

namespace herdmask {

struct EditedAnimal : AnnotatedAnimal {
  /// The JSON of the shapes that it was read from, if any.
  std::string stored;
  /// Whether `polygons` take the place of those shapes' points.
  bool redrawn = false;
};

struct LabelmeContent {
  /// Those with an outline or a box, and those marked absent. An id is the group's, where it can
  /// be.
  std::vector<EditedAnimal> animals;
  int other_shapes = 0;  ///< Points, lines and kinds that are not known.
  int highest_id = 0;    ///< Other shapes' groups count too.
  std::string picture;   ///< The name of the file that it says it belongs to.
};

/// Throws InputError if the bytes are no Labelme file, or are for a picture of another size.
LabelmeContent read_for_editing(std::string_view bytes, cv::Size size);

/// The file `before`, which is empty if there is none, with these animals in place of its own. Of
/// each it takes the id, label, polygons and what is stored; one with no polygon is absent.
std::string with_animals(std::string_view before, const ImageInfo& image,
                         std::span<const EditedAnimal> animals);

}  // namespace herdmask
