// Does one job with the core library alone, from files to masks in memory, and prints its seconds
// without the model's loading, and how many masks it made.
//
//     core_benchmark click IMAGE X Y [X Y ...]     one animal for each click
//     core_benchmark track VIDEO SEED
//     core_benchmark label FOLDER

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/timed.h"
#include "jobs/label.h"
#include "jobs/load_model.h"
#include "jobs/track.h"
#include "media/image_folder.h"

namespace herdmask {
namespace {

using Arguments = std::span<const std::string>;

std::int64_t click(const std::shared_ptr<const Model>& model, Arguments given) {
  Segmenter segmenter(model);
  const LazyImage image = image_in(given[0]);
  const auto embedding = segmenter.embed(image.key, image.load);
  std::int64_t masks = 0;
  for (std::size_t i = 1; i + 1 < given.size(); i += 2) {
    const Click at{{std::stof(given[i]), std::stof(given[i + 1])}};
    masks += segmenter.segment(*embedding, {.clicks = {at}}).mask.empty() ? 0 : 1;
  }
  return masks;
}

std::int64_t track(const std::shared_ptr<const Model>& model, Arguments given) {
  const auto frames = open_frames(given[0]);
  Seeds seeds;
  for (const AnnotatedImage& image : read_seeds(given[1], *frames)) {
    for (const auto& animal : image.animals)
      seeds.push_back({*image.frame, animal.id, animal.prompt()});
  }
  TrackJob job(*frames, seeds, tracking_with(model));
  std::int64_t masks = 0;
  while (const auto frame = job.next()) {
    masks += std::ranges::count_if(frame->animals, [](auto& one) { return !one.mask.empty(); });
  }
  return masks;
}

std::int64_t label(const std::shared_ptr<const Model>& model, Arguments given) {
  std::vector<ImageToLabel> images;
  for (const auto& file : list_images(given[0])) {
    images.push_back({file, [file] { return image_in(file); }, [](const auto&...) {}});
  }
  return LabelJob(model, Finder(model), {}, {}).label(images).animals;
}

void run(Arguments given) {
  if (given.size() < 2) throw InputError("See the top of benchmarks/core.cpp for the arguments");
  const auto job = given[0] == "click" ? click : given[0] == "track" ? track : label;
  const auto model = load_model({}, {});
  double seconds = 0;
  const std::int64_t masks = timed(seconds, [&] { return job(model, given.subspan(1)); });
  fmt::print("{} {}\n", seconds, masks);
}

}  // namespace
}  // namespace herdmask

int main(int count, char** arguments) {
  try {
    herdmask::run(std::vector<std::string>(arguments + 1, arguments + count));
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
