#include "jobs/track_files.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "formats/read.h"
#include "jobs/track_outputs.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

/// Gathers seeds from several places. A later one replaces an earlier of its animal and frame.
struct SeedList {
  std::map<std::pair<int, int>, Prompt> prompts;  ///< By frame and id.
  std::map<int, std::string> labels;              ///< By id.

  void add(int frame, int id, Prompt prompt, const std::string& label = {}) {
    prompts[{frame, id}] = std::move(prompt);
    if (std::string& known = labels[id]; !label.empty()) known = label;
  }

  void add(const AnnotatedImage& image) {
    for (const AnnotatedAnimal& animal : image.animals) {
      add(*image.frame, animal.id, animal.prompt(), animal.label);
    }
  }

  void keep_only(const std::vector<std::string>& wanted) {
    std::set<std::string> known;
    for (const auto& [id, label] : labels) known.insert(label);
    known.erase("");
    for (const std::string& label : wanted) {
      if (known.contains(label)) continue;
      if (known.empty()) throw InputError("Unknown label {:?}: the seed has no labels", label);
      throw InputError("Unknown label {:?}: the seed has {}", label, fmt::join(known, ", "));
    }
    std::erase_if(labels,
                  [&](const auto& entry) { return !std::ranges::contains(wanted, entry.second); });
    std::erase_if(prompts, [&](const auto& entry) { return !labels.contains(entry.first.second); });
  }

  [[nodiscard]] Seeds seeds() const {
    Seeds all;
    for (const auto& [place, prompt] : prompts) all.push_back({place.first, place.second, prompt});
    return all;
  }
};

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

/// The frames' files in an output folder that a person made or changed.
std::vector<fs::path> files_by_people(const AnnotationWriter& writer, const FrameSource& frames) {
  std::vector<fs::path> files;
  const Output& output = writer.output();
  for (int frame = 0; frame < frames.count() && !output.single(); ++frame) {
    const std::string name = writer.file_for(frame);
    if (output.is_foreign(name)) files.push_back(output.folder() / name);
  }
  return files;
}

/// The seed files. Of a folder that is also an output, only those that are not earlier results.
std::vector<fs::path> seed_files(const TrackFilesOptions& options, const TrackOutputs& outputs,
                                 const FrameSource& frames) {
  std::vector<fs::path> files;
  for (const fs::path& seed : options.seeds) {
    const auto writer = std::ranges::find_if(outputs.annotations(), [&](const auto& one) {
      return same_file(one.output().folder(), seed);
    });
    if (writer == outputs.annotations().end()) {
      files.push_back(seed);
      continue;
    }
    const std::vector<fs::path> own = files_by_people(*writer, frames);
    if (own.empty()) {
      throw InputError(
          "{} is both seed and output, but no frame's file there was made outside "
          "herdmask: name the seed's file, or write elsewhere",
          seed.string());
    }
    files.insert(files.end(), own.begin(), own.end());
  }
  return files;
}

void check_has_ids(const AnnotatedImage& image, const fs::path& file) {
  if (std::ranges::none_of(image.animals, &AnnotatedAnimal::anonymous)) return;
  throw InputError("{} gives its animals no ids, so nothing says which they are in the other seeds",
                   file.string());
}

/// A corrected frame showed every animal, so one that it lacks was rubbed out as absent.
void add_correction(const fs::path& file, const FrameSource& frames, const std::set<int>& ids,
                    SeedList& list) {
  try {
    for (const StoredImage& stored : read_annotations(file, {.frames = &frames}).images) {
      const AnnotatedImage image = stored.read();
      check_has_ids(image, file);
      for (const int id : ids) list.add(*image.frame, id, {});
      list.add(image);
    }
    spdlog::info("{} was changed outside herdmask, so it is taken as a correction", file.string());
  } catch (const InputError& error) {
    spdlog::warn("Kept, but not used as a correction: {}", error.what());
  }
}

SeedList gather_seeds(const TrackFilesOptions& options, const TrackOutputs& outputs,
                      const FrameSource& frames) {
  SeedList list;
  const std::vector<fs::path> files = seed_files(options, outputs, frames);
  for (const fs::path& file : files) {
    const bool first = list.labels.empty();
    for (const AnnotatedImage& image :
         read_seeds(file, frames, options.video.filename(), options.seed_frame)) {
      if (!first) check_has_ids(image, file);
      list.add(image);
    }
  }
  const auto on_seed_frame = [&](const auto& entry) {
    return entry.first.first == options.seed_frame;
  };
  if (options.seed_frame && options.pointed_out.empty() &&
      std::ranges::none_of(list.prompts, on_seed_frame)) {
    throw InputError("--seed-frame is {}, but the seed itself names frame {}", *options.seed_frame,
                     list.prompts.begin()->first.first);
  }
  int id = list.labels.empty() ? 0 : list.labels.rbegin()->first;
  if (!options.labels.empty()) list.keep_only(options.labels);
  for (const Prompt& prompt : options.pointed_out) {
    list.add(options.seed_frame.value_or(options.range.first), ++id, prompt);
  }

  const auto seeded = list.labels | std::views::keys;
  const std::set<int> ids(seeded.begin(), seeded.end());
  std::set<fs::path> used;
  for (const fs::path& file : files) used.insert(fs::canonical(file));
  for (const AnnotationWriter& writer : outputs.annotations()) {
    for (const fs::path& file : files_by_people(writer, frames)) {
      if (!used.contains(fs::canonical(file))) add_correction(file, frames, ids, list);
    }
  }
  return list;
}

}  // namespace

TrackSummary track_files(const TrackFilesOptions& options, const std::function<Tracking()>& load) {
  if (options.unseeded() && (options.seed_frame || !options.labels.empty()))
    throw InputError("--seed-frame and --label need a seed: give --seed, --click or --box");
  const bool find_new = options.finds_new();
  const auto frames = open_frames(options.video, {.progress = options.progress});
  TrackOutputs outputs(options, *frames);
  const SeedList list = gather_seeds(options, outputs, *frames);
  const Seeds seeds = list.seeds();
  check_tracking(*frames, seeds, options.range, find_new);
  outputs.expect(list.labels);

  TrackJob job(*frames, seeds, load(),
               {options.range, outputs.state_folder(), options.progress, find_new});
  outputs.write_all(job);
  return job.summary();
}

}  // namespace herdmask
