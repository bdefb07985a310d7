#include "label_studio/lessons.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "common/files.h"
#include "common/spread.h"
#include "formats/label_studio_regions.h"
#include "jobs/train.h"
#include "measure/matches.h"

namespace herdmask::label_studio {
namespace {

namespace fs = std::filesystem;

constexpr int lessons_format = 1;
constexpr std::size_t finder_tasks = 36;
constexpr std::size_t refiner_tasks = 192;
constexpr std::size_t most_judged = 4;
/// Two runs on the same examples differ by about this much F1.
constexpr double chance_f1 = 0.03;

fs::path finder_file(const fs::path& folder) { return folder / "finder/finder.safetensors"; }
fs::path refiner_file(const fs::path& folder) { return folder / "refiner/refiner.safetensors"; }

/// Its cache holds only clicks' masks, as embeddings stay with the shared segmenter.
std::shared_ptr<Segmenter> segmenter_for(const std::shared_ptr<const Model>& model) {
  return std::make_shared<Segmenter>(model, SegmenterOptions{std::size_t{32} << 20});
}

/// The tasks that the last lesson saw, and the weights that it began and ended with.
struct Seen {
  std::string weights;
  bool thorough = false;
  std::int64_t total = 0;
  std::map<std::string, std::string> fingerprints;  ///< By task.

  static Seen from(const std::optional<std::string>& saved) {
    if (!saved) return {};
    const Json json = parse_json(*saved);
    return {text_at(json, "weights"), flag_at(json, "thorough"), integer_at(json, "total"),
            member(json, "fingerprints").get<std::map<std::string, std::string>>()};
  }

  static std::string text_of(const std::string& weights, bool thorough,
                             const AnnotatedTasks& annotated) {
    Json fingerprints = Json::object();
    for (const auto& task : annotated.tasks)
      fingerprints[std::to_string(task.id)] = task.fingerprint();
    return to_text({{"weights", weights},
                    {"thorough", thorough},
                    {"total", annotated.total},
                    {"fingerprints", fingerprints}});
  }
};

bool brings_a_label(const AnnotatedTask& task, const Finder& finder, const Config& config) {
  return std::ranges::any_of(*task.result, [&](const Json& region) {
    const Object* object = config.object(text_at(region, "to_name"));
    const Control* output = object ? output_on(*object, config) : nullptr;
    const Control* labelling = output ? config.labels_for(*output, object->name) : nullptr;
    if (!labelling || labelling->name != text_at(region, "from_name")) return false;
    const std::string label = label_in(member(region, "value"));
    return !label.empty() && !std::ranges::contains(finder.labels(), label);
  });
}

/// The next task waits for each lesson, and one more example teaches less the more there are. So
/// new annotations are saved up until they add a quarter, or are ten. Corrections never wait.
bool is_due(const Seen& seen, const AnnotatedTasks& latest, const std::optional<Finder>& current,
            const Config& config, bool thorough) {
  if (thorough && !seen.thorough) return true;
  std::size_t added = 0;
  for (const AnnotatedTask& task : latest.tasks) {
    const auto before = seen.fingerprints.find(std::to_string(task.id));
    if (before == seen.fingerprints.end()) {
      if (thorough || !current || brings_a_label(task, *current, config)) return true;
      ++added;
    } else if (before->second != task.fingerprint()) {
      return true;
    }
  }
  return latest.total < seen.total + static_cast<std::int64_t>(added) ||
         added >= std::clamp<std::size_t>(seen.fingerprints.size() / 4, 1, 10);
}

std::vector<Mask> masks_of(const std::vector<FoundAnimal>& animals, const std::string& label) {
  std::vector<Mask> masks;
  for (const FoundAnimal& animal : animals) {
    if (label_or_any(animal.label) == label) masks.push_back(animal.mask);
  }
  return masks;
}

/// An animal counts only under its own label.
double f1_of(const Finder& finder, Segmenter& segmenter, const std::vector<Example>& examples,
             const Progress& progress) {
  Matches matches;
  for (const std::size_t index : spread(examples.size(), most_judged)) {
    const Example& example = examples[index];
    const Findings findings = finder.find(segmenter, example.image, {}, progress);
    const int expected = matches.expected + static_cast<int>(example.animals.size());
    for (const std::string& label : finder.labels()) {
      matches += Matches::of(masks_of(findings.animals, label), masks_of(example.animals, label),
                             example.ignored);
    }
    matches.expected = expected;
  }
  return matches.f1();
}

}  // namespace

Adaptation load_adaptation(const std::shared_ptr<const Model>& model, const fs::path& folder) {
  Adaptation adaptation;
  const auto load = [](const fs::path& file, const std::function<void(const fs::path&)>& use) {
    try {
      if (fs::exists(file)) use(file);
    } catch (const Error& error) {
      spdlog::warn("What was learned cannot be used: {}", error.what());
    }
  };
  load(finder_file(folder),
       [&](const fs::path& file) { adaptation.finder = load_finder(model, file); });
  load(refiner_file(folder), [&](const fs::path& file) {
    adaptation.segmenter = segmenter_for(model->with_refiner(read_file(file), file.string()));
  });
  return adaptation;
}

std::optional<Finder> Lesson::finder(const std::shared_ptr<const Model>& model, const Finder& start,
                                     const std::optional<Finder>& current, bool thorough) const {
  const int id = project.name().id;
  const fs::path file = finder_file(folder);
  AnnotatedTasks annotated = project.latest();
  if (annotated.total == 0 && !fs::exists(file.parent_path())) return current;

  const StateFolder state(file.parent_path(), lessons_format);
  const Seen seen = Seen::from(state.load("seen"));
  const auto weights = [&](const std::optional<Finder>& result) {
    return version_of(start.version(), result);
  };
  if (seen.weights == weights(current) &&
      !is_due(seen, annotated, current, project.config(), thorough)) {
    return current;
  }
  project.add_older(annotated, finder_tasks);
  const PictureFolder pictures(state);
  const std::vector<MarkedImage> marked =
      project.examples(annotated.tasks, pictures.path(), progress);
  // A server that fails for a moment must not make the project forget.
  if (marked.empty() && !annotated.tasks.empty()) return current;

  Segmenter segmenter(model, {.cache_bytes = std::size_t{256} << 20});
  const std::vector<Example> examples = examples_of(segmenter, marked, progress);
  std::optional<Finder> result;
  if (std::ranges::any_of(examples, [](const Example& one) { return !one.animals.empty(); })) {
    // Pseudo-labels take longer than the next task waits.
    const auto unlabelled = thorough ? project.unlabelled() : std::vector<LazyImage>();
    const std::string bytes =
        start.learn(segmenter, examples, {.unlabelled = unlabelled, .progress = progress})
            .serialize();
    result.emplace(model, bytes, file.string());
    const double before = current ? f1_of(*current, segmenter, examples, progress) : 0;
    const double after = current ? f1_of(*result, segmenter, examples, progress) : 1;
    if (after < before - chance_f1) {
      spdlog::info("Project {}: kept its finder, as the new one has an F1 of {:.2f} against {:.2f}",
                   id, after, before);
      result = current;
    } else {
      write_file(file, bytes);
      spdlog::info("Project {}: learned to find animals from {} image(s)", id, examples.size());
    }
  } else {
    spdlog::info("Project {} has no animal to learn from", id);
    fs::remove(file);
  }
  state.save("seen", Seen::text_of(weights(result), thorough, annotated));
  return result;
}

std::shared_ptr<Segmenter> Lesson::refiner(const std::shared_ptr<const Model>& model,
                                           std::int64_t steps) const {
  const fs::path file = refiner_file(folder);
  const StateFolder state(file.parent_path(), lessons_format);
  AnnotatedTasks annotated = project.latest();
  project.add_older(annotated, refiner_tasks);
  const std::string tried = Seen::text_of(std::to_string(steps), true, annotated);
  if (state.load("tried") == tried) {
    spdlog::info("Project {}: the refiner has had these annotations already", project.name().id);
    return nullptr;
  }

  const PictureFolder pictures(state);
  std::vector<StoredImage> images;
  ContentKey run = ContentKey::of(tried).then(model->version());
  for (const MarkedImage& example : project.examples(annotated.tasks, pictures.path(), progress)) {
    images.push_back(example.marks);
    run = run.then(example.image.key.hex());
  }
  // A run that was cut off is resumed only on the same data.
  if (state.load("run") != run.hex()) fs::remove(file.string() + ".checkpoint");
  state.save("run", run.hex());

  RefinerTrainingOptions options;
  options.out = file;
  options.schedule.steps = steps;
  options.progress = progress;
  options.only_if_better = true;
  const TrainingReport report = train_refiner(model, images, options);
  state.save("tried", tried);
  spdlog::info(
      "Project {}: {} the refiner: held-out animals take {:.2f} clicks with the new one, "
      "and {:.2f} with the old",
      project.name().id, report.model ? "adapted" : "kept", report.after->clicks_to(0.9),
      report.before->clicks_to(0.9));
  return report.model ? segmenter_for(report.model) : nullptr;
}

}  // namespace herdmask::label_studio
