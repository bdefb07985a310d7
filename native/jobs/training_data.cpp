#include "jobs/training_data.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "common/content_key.h"
#include "common/error.h"

namespace herdmask {
namespace {

constexpr std::size_t least_images = 5;
constexpr std::size_t least_animals = 10;
/// Larger photos are reduced, as no network here looks closer.
constexpr double most_pixels = 4.2e6;

/// Nothing, if no animal in it has an outline.
std::optional<learn::Photo> photo_of(const StoredImage& stored, ContentKey& key) {
  const AnnotatedImage annotated = stored.read();
  if (std::ranges::all_of(annotated.animals, &Mask::empty, &Animal::mask)) return {};
  learn::Scene scene{read_image(annotated.file), cv::Mat1b::zeros(annotated.size)};
  if (scene.image.size() != annotated.size) {
    throw InputError("The masks of {} are {}x{}, but its picture is {}x{}", annotated.title(),
                     annotated.size.width, annotated.size.height, scene.image.cols,
                     scene.image.rows);
  }
  std::map<int, std::string> labels;
  const auto paint = [&](const Mask& mask, int id) {
    if (!mask.empty()) scene.ids(mask.box()).setTo(id, mask.pixels());
  };
  for (const AnnotatedAnimal& animal : annotated.animals) {
    const int id = std::min<int>(labels.size() + 1, learn::void_id);
    labels[id] = animal.label;
    paint(animal.mask, id);
  }
  paint(annotated.ignored, learn::void_id);

  if (const double scale = std::sqrt(most_pixels / annotated.size.area()); scale < 1) {
    cv::resize(scene.image, scene.image, {}, scale, scale, cv::INTER_AREA);
    cv::resize(scene.ids, scene.ids, scene.image.size(), 0, 0, cv::INTER_NEAREST_EXACT);
  }
  key = key.then({scene.image.ptr<char>(), scene.image.total() * 3})
            .then({scene.ids.ptr<char>(), scene.ids.total()});
  return learn::Photo(scene, labels);
}

}  // namespace

TrainingData read_training_data(std::span<const StoredImage> images, int most_held_out,
                                const Progress& progress) {
  std::vector<learn::Photo> photos;
  std::vector<const StoredImage*> sources;
  std::size_t animals = 0;
  ContentKey key;
  for (std::int64_t index = 0; index < std::ssize(images); ++index) {
    if (auto photo = photo_of(images[index], key)) {
      animals += photo->subjects().size();
      photos.push_back(std::move(*photo));
      sources.push_back(&images[index]);
    }
    if (progress) progress("reading", index + 1, std::ssize(images));
  }
  if (photos.size() < least_images || animals < least_animals) {
    throw InputError(
        "Too little to learn from: {} outlined animals in {} images. At least {} in {} "
        "images are needed, and boxes do not count",
        animals, photos.size(), least_animals, least_images);
  }

  // Evenly spaced, so that each camera or day of a sorted set has its share.
  const std::size_t held = std::min<std::size_t>(photos.size() / 5, most_held_out);
  std::vector<learn::Photo> kept;
  std::vector<StoredImage> held_out;
  for (std::size_t index = 0; index < photos.size(); ++index) {
    if (held > 0 && index == (2 * held_out.size() + 1) * photos.size() / (2 * held)) {
      held_out.push_back(*sources[index]);
    } else {
      kept.push_back(std::move(photos[index]));
    }
  }
  return {learn::SceneMaker(std::move(kept)), std::move(held_out),
          fmt::format("{} animals in {} images ({}), {} held out", animals, sources.size(),
                      key.hex().substr(0, 8), held)};
}

}  // namespace herdmask
