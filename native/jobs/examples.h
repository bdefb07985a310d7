#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "engine/finder.h"
#include "formats/read.h"

// From annotations to what a finder learns from.

namespace herdmask {

/// The finder in a file, or for an empty path the built-in one.
Finder load_finder(const std::shared_ptr<const Model>& model, const std::filesystem::path& file);

/// Keyed by the file's bytes. Throws InputError if it cannot be read.
LazyImage image_in(const std::filesystem::path& file);

/// What was drawn on a picture, which need not be in a file.
struct MarkedImage {
  StoredImage marks;
  LazyImage image;

  /// `marks` must have their `file`.
  static MarkedImage of(const StoredImage& marks) { return {marks, image_in(marks.file)}; }
};

/// If not, they are a model's results that nobody has reviewed.
bool any_by_a_person(const std::vector<AnnotatedAnimal>& animals);

/// The images at `path` on which a person has marked an animal. Exports also list images that
/// nobody has labelled yet, or only a model, and those are left out. Every one is read, so that a
/// fault is found early: InputError for a damaged mask, a missing picture or no animal at all.
std::vector<MarkedImage> read_examples(const std::filesystem::path& path,
                                       const ReadOptions& options = {});

/// Animals that have only a box or clicks are outlined first. Of more than `most` images, a spread
/// is taken, and any other that brings a new label.
std::vector<Example> examples_of(Segmenter& segmenter, std::span<const MarkedImage> images,
                                 const Progress& progress = {}, std::size_t most = 64);
/// The same for every one of `images`, which come from read_dataset.
std::vector<Example> examples_of(Segmenter& segmenter, std::span<const StoredImage> images,
                                 const Progress& progress = {});

}  // namespace herdmask
