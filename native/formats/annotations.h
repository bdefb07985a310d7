#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "geometry/animal.h"
#include "geometry/polygon.h"
#include "geometry/prompt.h"

// The one form that every format is read into and written from.

namespace herdmask {

/// An animal as a file holds it. `{animal, "pig"}` makes one to write.
struct AnnotatedAnimal : Animal {
  std::string label;  ///< Empty if the file names none.
  /// The outline as it was drawn, if it was. It is written in place of one traced from the mask.
  std::vector<Ring> polygons;
  /// What stands for an animal that has no outline.
  std::optional<cv::Rect2f> box;
  std::vector<Click> clicks;
  /// True if the file gave no identity, so that the id says nothing about other images.
  bool anonymous = false;

  /// The mask alone if there is one, or if the animal is absent. Otherwise the box and clicks.
  [[nodiscard]] Prompt prompt() const;
};

/// labelled, computed, carried or absent.
std::string_view name_of(Origin origin);

/// Which picture some annotations belong to.
struct ImageInfo {
  /// The file's name, perhaps under folders separated by "/". Empty for a frame of a video.
  std::string name;
  std::optional<int> frame;  ///< Counted from 0.
  cv::Size size;
  std::filesystem::path file;  ///< Where the picture is, if that is known.

  /// For messages.
  [[nodiscard]] std::string title() const;
};

struct AnnotatedImage : ImageInfo {
  std::vector<AnnotatedAnimal> animals;  ///< In order of id.
  Mask ignored;                          ///< Void pixels: neither animal nor background.

  /// For readers: adds a shape with its id, or 0. Polygons are filled, and shapes that share an id
  /// become one animal. Throws LimitError for too many animals.
  void add(AnnotatedAnimal shape);
  /// For readers: takes the size that a file states, or throws InputError if another is known.
  void expect_size(cv::Size stated);
};

/// An image whose masks are not drawn yet. Bitmaps are far larger than the files that describe
/// them, so they are made one image at a time.
struct StoredImage : ImageInfo {
  /// Adds the shapes, and the size if only they tell it.
  std::function<void(AnnotatedImage&)> draw;
  std::string source;  ///< The annotation file, for messages.

  /// Animals without an id are numbered. Throws InputError, with the file and
  /// the image, if they are damaged. Any thread may call it.
  [[nodiscard]] AnnotatedImage read() const;
};

struct AnnotationSet {
  std::vector<StoredImage> images;  ///< By frame, or else in natural order of name.
  std::vector<std::string> labels;  ///< Those that the files declare or use.
  bool tracks = false;              ///< Whether the images are frames, and ids hold across them.
};

}  // namespace herdmask
