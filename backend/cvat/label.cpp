#include "cvat/label.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "common/error_context.h"
#include "cvat/herd.h"
#include "cvat/job_frames.h"
#include "cvat/label_frames.h"
#include "formats/cvat_points.h"
#include "formats/shapes.h"
#include "formats/text.h"

namespace herdmask::cvat {
namespace {

/// Small enough that a frame's shapes are always sent in one request, and so stored all or none.
constexpr std::size_t bytes_a_batch = 4 << 20;

std::set<Id> animal_labels(const Job& job, const LabelOptions& options) {
  std::set<Id> ids;
  for (const auto& [id, label] : job.labels) {
    const std::string& type = label.type;
    if (type == "any" || type == "polygon" || type == "mask" || type == "rectangle") ids.insert(id);
  }
  std::set<Id> named;
  for (const std::string& name : options.labels) {
    const Id id = *named.insert(job.label_named(name)).first;
    if (!ids.contains(id)) throw InputError("Its label {:?} is not for outlines or boxes", name);
  }
  if (ids.empty()) throw InputError("It has no label for polygons, masks or rectangles");
  return named.empty() ? ids : named;
}

/// One job's part in a run.
class JobPart {
 public:
  JobPart(const Api& api, Id id, const LabelOptions& options)
      : api_(api),
        options_(options),
        job_(Job::read_images(api, id)),
        labels_(animal_labels(job_, options)),
        ledger_(options.state_root, job_) {
    job_.check_right_to_write(api);
  }

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] std::filesystem::path state_folder() const {
    return ledger_.folder() / "labelling";
  }

  /// The job's label for a class, whatever its case. See LabelMatcher.
  [[nodiscard]] Id label_for(const std::string& name, bool unnamed) const {
    std::vector<std::string> names;
    std::optional<Id> alike;
    for (const Id id : labels_) {
      if (names.emplace_back(job_.labels.at(id).name) == name) return id;
      if (lower_case(names.back()) == lower_case(name)) alike = id;
    }
    if (alike || (unnamed && labels_.size() == 1)) return alike.value_or(*labels_.begin());
    throw InputError("Job {} has no label {:?}, only {}{}", job_.id, name, names,
                     unnamed ? ". Choose one with --label" : "");
  }

  void add_frames(std::vector<MarkedImage>& examples, std::vector<ImageToLabel>& images,
                  const std::map<std::string, Id>& classes) {
    const SortedFrames sorted(api_.get(job_.annotations_path()), job_, ledger_, labels_);
    for (const auto& [frame, shapes] : sorted.finished) examples.push_back(example(frame, shapes));
    for (const int frame : sorted.open | std::views::keys) {
      const auto keep = [this, frame, &classes](cv::Size, const Findings& findings) {
        Json shapes = Json::array();
        for (const FoundAnimal& animal : findings.animals) {
          shapes.push_back(shape_of(animal.mask, frame, classes.at(animal.label)));
        }
        results_[frame] = shapes.dump();
      };
      images.push_back({name_of(frame), [this, frame] { return image_of(frame); }, keep});
    }
    const auto others =
        job_.last - job_.first + 1 - std::ssize(sorted.finished) - std::ssize(sorted.open);
    spdlog::info(
        "Job {}: frames finished {}, to label {}, deleted, tracked or labelled by others {}",
        job_.id, sorted.finished.size(), sorted.open.size(), others);
  }

  /// The annotations are read again, as people may have drawn on some of the frames meanwhile.
  void write(const Progress& progress) {
    const Json annotations = api_.get(job_.annotations_path());
    std::vector<Json> stale;
    std::vector<Json> fresh;
    std::size_t bytes = 0;
    bool backed_up = false;
    const auto send = [&] {
      if (stale.empty() && fresh.empty()) return;
      if (!std::exchange(backed_up, true)) ledger_.back_up(annotations);
      ledger_.save();
      if (!stale.empty()) job_.write(api_, "delete", "shapes", std::exchange(stale, {}));
      if (!fresh.empty()) job_.write(api_, "create", "shapes", std::exchange(fresh, {}));
      bytes = 0;
    };
    const SortedFrames sorted(annotations, job_, ledger_, labels_);
    for (const auto& [frame, old] : sorted.open) {
      progress("Saving", frame - job_.first, job_.last - job_.first + 1);
      const auto result = results_.find(frame);
      if (result == results_.end()) continue;
      const auto shapes = parse_json(result->second).get<std::vector<Json>>();
      const auto before = fingerprints(old, ledger_);
      const auto after = fingerprints(shapes, ledger_);
      if (before == after) continue;
      ledger_.labelled[frame] = {before, after};
      stale.insert(stale.end(), old.begin(), old.end());
      fresh.insert(fresh.end(), shapes.begin(), shapes.end());
      bytes += result->second.size() + Json(old).dump().size();
      if (bytes >= bytes_a_batch) send();
    }
    send();
  }

 private:
  [[nodiscard]] std::string name_of(int frame) const {
    return fmt::format("job {} frame {}", job_.id, frame);
  }

  LazyImage image_of(int frame) {
    return {job_.key.then(std::to_string(frame)), [this, frame] {
              Image image = frames_.read(frame);
              if (image.empty()) throw InputError("Frame {} of job {} is damaged", frame, job_.id);
              return image;
            }};
  }

  MarkedImage example(int frame, std::vector<Json> shapes) {
    std::erase_if(shapes,
                  [&](const Json& one) { return !labels_.contains(integer_at(one, "label_id")); });
    const auto draw = [this, shapes](AnnotatedImage& image) {
      Identities groups;
      const auto label = [&](const Json& shape) {
        return job_.labels.at(integer_at(shape, "label_id")).name;
      };
      const auto group = [](const Json& shape) {
        return group_of(shape) > 0 ? group_of(shape) : -1;
      };
      for (const Json& shape : shapes) groups.note(group(shape), label(shape));
      groups.settle();
      for (const Json& shape : shapes) {
        const Prompt drawn = prompt_of(shape, image.size);
        image.add({{groups.id(group(shape), label(shape)), drawn.mask.value_or(Mask())},
                   label(shape),
                   {},
                   drawn.box});
      }
    };
    const std::string name = name_of(frame);
    return {{{.name = name, .size = job_.size_of(frame)}, draw, name}, image_of(frame)};
  }

  [[nodiscard]] Json shape_of(const Mask& mask, int frame, Id label) const {
    std::string type = job_.labels.at(label).type;
    if (type == "any") type = options_.masks ? "mask" : "polygon";
    return {{"type", type},      {"frame", frame}, {"points", to_cvat_points(mask, type)},
            {"label_id", label}, {"group", 0},     {"source", "auto"},
            {"occluded", false}, {"z_order", 0},   {"attributes", Json::array()}};
  }

  const Api& api_;
  const LabelOptions& options_;
  Job job_;
  std::set<Id> labels_;
  Ledger ledger_;
  JobFrames frames_{api_, job_, ledger_.folder() / "chunk"};
  /// By frame. As text, they take a fraction of the memory.
  std::map<int, std::string> results_;
};

}  // namespace

LabelSummary label_jobs(const Api& api, const std::vector<Id>& jobs, const LabelOptions& options,
                        const LabelSettings& settings) {
  std::deque<JobPart> parts;
  std::vector<MarkedImage> examples;
  std::vector<ImageToLabel> images;
  std::map<std::string, Id> classes;
  for (const Id id : std::set(jobs.begin(), jobs.end())) {
    with_context(fmt::format("Job {}", id), [&] {
      JobPart& part = parts.emplace_back(api, id, options);
      if (!parts.front().job().labels.contains(part.job().labels.begin()->first)) {
        throw InputError("It is of another project than job {}: label it in a run of its own",
                         parts.front().job().id);
      }
      part.add_frames(examples, images, classes);
    });
  }
  const JobPart& first = parts.front();
  add_given_examples(settings, examples, [&](const std::string& name, bool unnamed) {
    return first.job().labels.at(first.label_for(name, unnamed)).name;
  });
  if (images.empty()) return {};

  const auto model = settings.model();
  LabelJob job(model, load_finder(model, settings.finder), first.state_folder(), settings.progress);
  job.learn(examples, images);
  const std::vector<std::string>& names = job.finder().labels();
  with_context(settings.finder.empty() ? "With no finished frame" : settings.finder.string(), [&] {
    for (const std::string& name : names) classes[name] = first.label_for(name, is_unnamed(names));
  });
  const LabelSummary summary = job.label(images);
  for (JobPart& part : parts) {
    with_context(fmt::format("Job {}", part.job().id), [&] { part.write(settings.progress); });
  }
  return summary;
}

}  // namespace herdmask::cvat
