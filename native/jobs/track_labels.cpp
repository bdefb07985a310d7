#include "jobs/track_labels.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include <spdlog/spdlog.h>

#include "common/error.h"
#include "common/error_context.h"
#include "common/limits.h"
#include "geometry/depth.h"
#include "geometry/difference.h"

namespace herdmask {
namespace {

void check_range(const FrameRange& range, int count) {
  if (range.step < 1) throw InputError("The step must be 1 or more, not {}", range.step);
  if (range.first < 0 || range.first >= count) {
    throw InputError("The range starts at frame {}, but the video has frames 0 to {}", range.first,
                     count - 1);
  }
  if (range.last && *range.last < range.first) {
    throw InputError("The range ends at frame {}, before its start at frame {}", *range.last,
                     range.first);
  }
}

void check_seed(const Seed& seed, const FrameSource& frames) {
  if (seed.frame < 0 || seed.frame >= frames.count()) {
    throw InputError("A seed is on frame {}, but the video has frames 0 to {}", seed.frame,
                     frames.count() - 1);
  }
  if (seed.id < 1) throw InputError("Ids count from 1, but a seed has the id {}", seed.id);
  const cv::Size size = frames.size();
  if (const auto& mask = seed.prompt.mask; mask && mask->image_size() != size) {
    const cv::Size given = mask->image_size();
    if (mask->empty() && given.empty()) return;
    throw InputError("The seed on frame {} is {}x{}, but the video is {}x{}", seed.frame,
                     given.width, given.height, size.width, size.height);
  }
  if (!seed.needs_outlining()) return;
  with_context(fmt::format("Animal {} on frame {}", seed.id, seed.frame),
               [&] { seed.prompt.check(size); });
}

/// The seeds of each frame in turn, given seeds in order of frame.
std::vector<std::span<const Seed>> by_frame(std::span<const Seed> seeds) {
  std::vector<std::span<const Seed>> groups;
  while (!seeds.empty()) {
    const auto end = std::ranges::upper_bound(seeds, seeds[0].frame, {}, &Seed::frame);
    seeds = seeds.subspan(groups.emplace_back(seeds.begin(), end).size());
  }
  return groups;
}

void check_frame(std::span<const Seed> seeds) {
  if (seeds.size() > limits::animals_per_frame) {
    throw LimitError("The seed has {} animals on frame {}; the limit is {}", seeds.size(),
                     seeds[0].frame, limits::animals_per_frame);
  }
  if (const auto twice = std::ranges::adjacent_find(seeds, {}, &Seed::id); twice != seeds.end()) {
    throw InputError("Animal {} has two seeds on frame {}", twice->id, twice->frame);
  }
}

Image read_seed_frame(FrameSource& frames, int index) {
  Image image = frames.read(index);
  if (image.empty()) {
    throw InputError("Frame {} has a seed, but is damaged. Label another frame instead", index);
  }
  return image;
}

Mask without(Mask mask, std::span<const Animal> others) {
  for (const Animal& other : others) mask = herdmask::without(mask, other.mask);
  return mask;
}

/// An outline that lost most of itself to other animals was of one that already has an id.
bool has_its_own(const Mask& outline, const Mask& rest) { return rest.area() * 5 > outline.area(); }

/// The prompt, with a negative click deep inside each neighbour that its outline has swallowed.
Prompt excluding(Prompt prompt, const Mask& outline, std::span<const Animal> others) {
  for (const auto& [id, mask, score, origin] : others) {
    if (2 * overlap(outline, mask) <= mask.area() || prompt.clicks.size() >= limits::clicks)
      continue;
    prompt.clicks.push_back({innermost(mask), false});
  }
  return prompt;
}

/// Outlines yield to masks that a person drew and to smaller outlines, which are the better fit.
void add_outlines(const Image& image, std::vector<std::pair<const Seed*, Mask>> outlines,
                  const Tracking& tracking, std::vector<Animal>& animals) {
  std::ranges::stable_sort(outlines, {}, [](const auto& outline) { return outline.second.area(); });
  for (auto& [seed, mask] : outlines) {
    const Prompt narrower = excluding(seed->prompt, mask, animals);
    if (narrower.clicks != seed->prompt.clicks && has_its_own(mask, without(mask, animals))) {
      mask = tracking.outline(image, narrower);
    }
    if (const Mask rest = without(mask, animals); has_its_own(mask, rest)) {
      animals.push_back({seed->id, rest});
    } else {
      spdlog::warn("The clicks or box of animal {} on frame {} outline no animal of its own",
                   seed->id, seed->frame);
    }
  }
}

}  // namespace

Seeds usable_seeds(FrameSource& frames, Seeds seeds, const FrameRange& range, bool find_new) {
  check_range(range, frames.count());
  for (const Seed& seed : seeds) check_seed(seed, frames);
  if (find_new && seeds.empty()) return seeds;
  if (std::ranges::all_of(seeds, &Seed::says_absent)) {
    throw InputError("The seed is empty: it marks no animal");
  }
  std::ranges::sort(seeds, {}, [](const Seed& seed) { return std::pair(seed.frame, seed.id); });
  const int first_seeded = std::ranges::find(seeds, false, &Seed::says_absent)->frame;
  std::erase_if(seeds, [&](const Seed& seed) {
    return !range.spans(seed.frame) || frames.left_out(seed.frame);
  });

  std::set<int> seen;
  for (const std::span<const Seed> together : by_frame(seeds)) {
    check_frame(together);
    bool starts_a_track = false;
    for (const Seed& seed : together) {
      if (!seed.says_absent()) starts_a_track |= seen.insert(seed.id).second;
    }
    if (starts_a_track) read_seed_frame(frames, together[0].frame);
  }
  if (seen.empty()) {
    throw InputError("No seed lies on the frames to be tracked, {} to {}. The first is on frame {}",
                     range.first, range.last.value_or(frames.count() - 1), first_seeded);
  }
  std::erase_if(seeds, [&](const Seed& seed) { return !seen.contains(seed.id); });
  return seeds;
}

Labels outline_seeds(FrameSource& frames, const Seeds& seeds, const Tracking& tracking,
                     const Progress& progress) {
  const auto total = std::ranges::count_if(seeds, &Seed::needs_outlining);
  int done = 0;
  Labels labels;
  for (const std::span<const Seed> together : by_frame(seeds)) {
    const int frame = together[0].frame;
    std::vector<Animal>& animals = labels[frame];
    std::vector<std::pair<const Seed*, Mask>> outlines;
    Image image;
    for (const Seed& seed : together) {
      if (seed.needs_outlining()) {
        if (progress) progress("Outlining the seeds", done++, total);
        if (image.empty()) image = read_seed_frame(frames, frame);
        outlines.emplace_back(&seed, tracking.outline(image, seed.prompt));
      } else {
        animals.push_back({seed.id, seed.says_absent() ? Mask(frames.size()) : *seed.prompt.mask});
      }
    }
    add_outlines(image, std::move(outlines), tracking, animals);
    std::ranges::sort(animals, {}, &Animal::id);
  }

  const std::map<int, int> sighted = first_sightings(labels);
  for (const Seed& seed : seeds) {
    if (seed.says_absent() || sighted.contains(seed.id)) continue;
    throw InputError(
        "The clicks or box of animal {} on frame {} outline nothing, or another seed's animal",
        seed.id, seed.frame);
  }
  return labels;
}

std::map<int, int> first_sightings(const Labels& labels) {
  std::map<int, int> first;
  for (const auto& [frame, animals] : labels) {
    for (const Animal& animal : animals) {
      if (!animal.mask.empty()) first.try_emplace(animal.id, frame);
    }
  }
  return first;
}

}  // namespace herdmask
