#include "formats/annotations.h"

#include <algorithm>
#include <array>

#include "common/error_context.h"
#include "geometry/difference.h"
#include "geometry/id_map.h"
#include "media/image.h"

namespace herdmask {
namespace {

void merge(AnnotatedAnimal& animal, const AnnotatedAnimal& part) {
  const auto all_drawn = [](const AnnotatedAnimal& a) {
    return a.mask.empty() || !a.polygons.empty();
  };
  if (all_drawn(animal) && all_drawn(part)) {
    animal.polygons.insert(animal.polygons.end(), part.polygons.begin(), part.polygons.end());
  } else {
    animal.polygons.clear();
  }
  if (animal.mask.empty() && part.origin != Origin::absent) {
    animal.origin = part.origin;
    if (!part.mask.empty()) animal.label = part.label;
  }
  animal.mask = united(animal.mask, part.mask);
  if (part.box) animal.box = animal.box.value_or(cv::Rect2f()) | *part.box;
  animal.clicks.insert(animal.clicks.end(), part.clicks.begin(), part.clicks.end());
}

void number_the_rest(std::vector<AnnotatedAnimal>& animals) {
  int free = 1;
  for (AnnotatedAnimal& animal : animals) {
    if (animal.id != 0) continue;
    while (std::ranges::contains(animals, free, &Animal::id)) ++free;
    animal.id = free;
    animal.anonymous = true;
  }
  std::ranges::sort(animals, {}, &Animal::id);
}

}  // namespace

Prompt AnnotatedAnimal::prompt() const {
  if (!mask.empty() || (!box && clicks.empty())) return {.mask = mask};
  return {clicks, box};
}

std::string_view name_of(Origin origin) {
  constexpr std::array names{"labelled", "computed", "carried", "absent"};
  return names.at(static_cast<std::size_t>(origin));
}

std::string ImageInfo::title() const {
  return name.empty() ? fmt::format("frame {}", frame.value_or(0)) : name;
}

void AnnotatedImage::add(AnnotatedAnimal shape) {
  if (size.empty()) expect_size(size);
  if (shape.mask.empty()) shape.mask = fill(shape.polygons, size);
  const auto same = std::ranges::find(animals, shape.id, &Animal::id);
  if (shape.id != 0 && same != animals.end()) return merge(*same, shape);
  check_animal_count(animals.size() + 1);
  animals.push_back(std::move(shape));
}

void AnnotatedImage::expect_size(cv::Size stated) {
  if (size.empty()) size = stated;
  if (size.empty()) {
    throw InputError("The picture's size is not stated and the picture was not found");
  }
  if (!stated.empty() && stated != size) {
    throw InputError("The annotations are for {}x{} pixels, but the picture is {}x{}", stated.width,
                     stated.height, size.width, size.height);
  }
}

AnnotatedImage StoredImage::read() const {
  const bool named_by_source = source.ends_with(title());
  return with_context(named_by_source ? source : source + ": " + title(), [&] {
    AnnotatedImage image{static_cast<const ImageInfo&>(*this)};
    if (!file.empty()) {
      image.size = read_image_size(file);
      image.expect_size(size);
    }
    draw(image);
    image.expect_size({});
    number_the_rest(image.animals);
    return image;
  });
}

}  // namespace herdmask
