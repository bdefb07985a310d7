// Annotations that belong to a video: which frame each is on, and which animal is which.

#include <algorithm>
#include <map>
#include <set>

#include <spdlog/spdlog.h>

#include "common/error_context.h"
#include "formats/names.h"
#include "formats/readers.h"

namespace herdmask {
namespace {

int frame_of(const StoredImage& image, const NameIndex& files, bool files_are_numbered, bool alone,
             std::optional<int> lone_frame) {
  if (const auto by_name = image.name.empty() ? std::nullopt : files.find(image.name)) {
    return *by_name;
  }
  if (image.frame) return *image.frame;
  const auto number = frame_in_name(image.name);
  if (number && !files_are_numbered) return *number;
  if (alone && lone_frame) return *lone_frame;
  if (number || !alone) {
    throw InputError("{} is no frame's name: name it as its frame's file, or like frame_000150",
                     image.name);
  }
  spdlog::info("{} names no frame, so it is taken for the first", image.name);
  return 0;
}

/// Animals that the file does not tell apart can still be followed if their labels do.
void identify_by_label(std::vector<AnnotatedImage>& seeds) {
  int highest = 0;
  int frames = 0;
  for (const AnnotatedImage& image : seeds) {
    frames += std::ranges::any_of(image.animals, &AnnotatedAnimal::anonymous) ? 1 : 0;
    for (const AnnotatedAnimal& animal : image.animals) {
      if (!animal.anonymous) highest = std::max(highest, animal.id);
    }
  }
  std::map<std::string, int> ids;
  for (AnnotatedImage& image : seeds) {
    std::set<std::string> seen;
    for (AnnotatedAnimal& animal : image.animals) {
      if (!animal.anonymous) continue;
      if (!seen.insert(animal.label).second && frames > 1) {
        throw InputError(
            "Several frames are labelled, but nothing says which {:?} on {} is which on the "
            "others. "
            "Use tracks, group ids or a label for each animal",
            animal.label, image.title());
      }
      int& id = ids[animal.label];
      if (id == 0 || frames == 1) id = ++highest;
      animal.id = id;
    }
    std::ranges::sort(image.animals, {}, &Animal::id);
  }
  if (frames > 1) spdlog::info("Shapes with the same label are taken for the same animal");
}

void check_seed(const AnnotatedAnimal& animal, const AnnotatedImage& image) {
  const Prompt prompt = animal.prompt();
  prompt.check(image.size);
  if (animal.origin != Origin::absent && prompt.mask && prompt.mask->empty()) {
    throw InputError("Animal {} covers no pixel of the picture", animal.id);
  }
}

}  // namespace

void place_in_frames(AnnotationSet& set, const FrameSource& frames, std::optional<int> lone_frame) {
  std::vector<std::string> names;
  if (!frames.file_name(0).empty()) {
    for (int frame = 0; frame < frames.count(); ++frame) names.push_back(frames.file_name(frame));
  }
  const bool numbered = !names.empty() && frame_in_name(names[0]);
  const NameIndex files(std::move(names));
  std::map<int, std::string> taken;
  for (StoredImage& image : set.images) {
    const int frame = frame_of(image, files, numbered, set.images.size() == 1, lone_frame);
    if (frame >= frames.count()) {
      throw InputError("Frame {} is past the end: the frames run from 0 to {}", frame,
                       frames.count() - 1);
    }
    if (const auto [other, is_new] = taken.emplace(frame, image.title()); !is_new) {
      throw InputError("{} and {} are both frame {}", other->second, image.title(), frame);
    }
    AnnotatedImage picture{{.size = frames.size()}};
    with_context(image.title(), [&] { picture.expect_size(image.size); });
    image.frame = frame;
    image.size = picture.size;
    image.file.clear();
  }
  set.tracks = true;
}

std::vector<AnnotatedImage> read_seeds(const std::filesystem::path& path, const FrameSource& frames,
                                       const std::string& video, std::optional<int> frame) {
  std::vector<AnnotatedImage> seeds;
  bool any_present = false;
  for (const StoredImage& stored :
       read_annotations(path, {.frames = &frames, .video = video, .frame = frame}).images) {
    AnnotatedImage image = stored.read();
    std::erase_if(image.animals,
                  [](const Animal& animal) { return animal.origin == Origin::carried; });
    for (const AnnotatedAnimal& animal : image.animals) {
      with_context(path.string() + ": " + image.title(), [&] { check_seed(animal, image); });
      any_present |= animal.origin != Origin::absent;
    }
    if (!image.animals.empty()) seeds.push_back(std::move(image));
  }
  if (!any_present) throw InputError("{} is an empty seed: it marks no animal", path.string());
  with_context(path.string(), [&] { identify_by_label(seeds); });
  return seeds;
}

}  // namespace herdmask
