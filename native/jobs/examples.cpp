#include "jobs/examples.h"

#include <algorithm>
#include <ranges>

#include "common/error_context.h"
#include "common/files.h"
#include "common/spread.h"

namespace herdmask {
namespace {

Example example_of(Segmenter& segmenter, const AnnotatedImage& marks, const LazyImage& image) {
  Example example{marks.title(), image, {}, marks.ignored};
  for (const AnnotatedAnimal& animal : marks.animals) {
    Mask mask = animal.mask;
    if (mask.empty() && (animal.box || !animal.clicks.empty())) {
      mask = with_context(example.name, [&] {
        return segmenter.segment(*segmenter.embed(image.key, image.load), animal.prompt()).mask;
      });
    }
    if (!mask.empty()) example.animals.push_back({mask, animal.label});
  }
  return example;
}

bool is_marked(const AnnotatedAnimal& animal) {
  return !animal.mask.empty() || animal.box || !animal.clicks.empty();
}

}  // namespace

Finder load_finder(const std::shared_ptr<const Model>& model, const std::filesystem::path& file) {
  return file.empty() ? Finder(model) : Finder(model, read_file(file), file.string());
}

LazyImage image_in(const std::filesystem::path& file) {
  return {ContentKey::of(read_file(file)), [file] { return read_image(file); }};
}

bool any_by_a_person(const std::vector<AnnotatedAnimal>& animals) {
  return std::ranges::contains(animals, Origin::labelled, &Animal::origin);
}

std::vector<MarkedImage> read_examples(const std::filesystem::path& path,
                                       const ReadOptions& options) {
  ReadOptions searching = options;
  searching.all_pictures = true;
  std::vector<MarkedImage> examples;
  bool any_animal = false;
  for (const StoredImage& stored : read_annotations(path, searching).images) {
    std::vector<AnnotatedAnimal> animals = stored.read().animals;
    std::erase_if(animals, std::not_fn(is_marked));
    any_animal |= !animals.empty();
    if (!any_by_a_person(animals)) continue;
    if (stored.file.empty()) {
      throw InputError(
          "{}: no picture was found for {}. Put it beside the annotations, or name its folder "
          "with --images",
          path.string(), stored.title());
    }
    examples.push_back(MarkedImage::of(stored));
  }
  if (!examples.empty()) return examples;
  throw InputError(
      "{} has no animal to learn from: {}", path.string(),
      any_animal ? "all that it holds are a model's unreviewed results" : "outline at least one");
}

std::vector<Example> examples_of(Segmenter& segmenter, std::span<const MarkedImage> images,
                                 const Progress& progress, std::size_t most) {
  ExampleChoice choice(images.size(), most);
  std::vector<Example> examples;
  for (std::size_t index = 0; index < images.size(); ++index) {
    if (progress) progress("Reading examples", index, std::ssize(images));
    const AnnotatedImage marks = images[index].marks.read();
    std::vector<std::string> labels;
    for (const AnnotatedAnimal& animal : marks.animals) {
      if (is_marked(animal)) labels.push_back(animal.label);
    }
    if (choice.takes(index, labels))
      examples.push_back(example_of(segmenter, marks, images[index].image));
  }
  return examples;
}

std::vector<Example> examples_of(Segmenter& segmenter, std::span<const StoredImage> images,
                                 const Progress& progress) {
  const auto marked =
      images | std::views::transform(MarkedImage::of) | std::ranges::to<std::vector>();
  return examples_of(segmenter, marked, progress, marked.size());
}

}  // namespace herdmask
