#include "label_studio/label.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "common/error_context.h"
#include "label_studio/image_project.h"

namespace herdmask::label_studio {
namespace {

constexpr int pictures_format = 1;
constexpr std::size_t most_examples = 48;
constexpr int tasks_a_page = 100;

bool is_ours(std::string_view version) {
  return version.starts_with("herdmask-") && !version.starts_with("herdmask-track-");
}

/// See LabelMatcher. Labels that come with each task cannot be checked here.
std::string label_for(const ImageProject& project, const std::string& name, bool unnamed) {
  const Config& config = project.config();
  std::vector<std::string> names;
  for (const Object& object : config.objects) {
    const Control* output = output_on(object, config);
    if (!output) continue;
    const Control* labelling = config.labels_for(*output, object.name);
    if (!labelling || !labelling->more_labels.empty()) return name;
    if (const auto label = find_label(*labelling, name, http::JsonView::of("{}"))) return *label;
    for (const Label& label : labelling->labels) names.push_back(label.stored);
  }
  if (unnamed && !names.empty()) return names[0];
  throw InputError("Project {} has no label {:?}, only {}", project.name().id, name, names);
}

class Run {
 public:
  Run(const Downloader& downloader, int id, const LabelSettings& settings)
      : project_(downloader, id), api_(*downloader.api), settings_(settings) {}

  LabelSummary operator()(const std::filesystem::path& state_root) {
    const StateFolder state(state_root / ("label-" + project_.name().text()), pictures_format);
    const PictureFolder pictures(state);
    const auto match = std::bind_front(label_for, std::cref(project_));
    std::vector<MarkedImage> examples;
    add_given_examples(settings_, examples, match);
    AnnotatedTasks annotated = project_.latest();
    project_.add_older(annotated, most_examples);
    std::ranges::move(project_.examples(annotated.tasks, pictures.path(), settings_.progress),
                      std::back_inserter(examples));
    list_tasks();
    if (images_.empty()) return {.unreadable = unusable_};

    const auto model = settings_.model();
    LabelJob job(model, load_finder(model, settings_.finder), state.path() / "labelling",
                 settings_.progress);
    job.learn(examples, images_);
    const std::vector<std::string>& classes = job.finder().labels();
    with_context(settings_.finder.empty() ? "The examples" : settings_.finder.string(), [&] {
      for (const std::string& name : classes) {
        if (name != any_animal) match(name, false);
      }
    });
    version_ = version_of(model->version(), job.finder());
    LabelSummary summary = job.label(images_);
    summary.unreadable.insert(summary.unreadable.end(), unusable_.begin(), unusable_.end());
    if (summary.labelled == 0) throw InputError("None of the tasks' pictures can be read");
    show_predictions();
    return summary;
  }

 private:
  using Earlier = std::map<std::int64_t, std::string>;  ///< Our predictions' versions, by id.

  void list_tasks() {
    for (int page = 1;; ++page) {
      const Json listed = project_.bare(page, tasks_a_page, true);
      for (const Json& task : list_at(listed, "tasks")) add_task(task);
      const std::int64_t total = integer_at(listed, "total");
      if (page * tasks_a_page >= total) return;
      settings_.progress("Listing tasks", page * tasks_a_page, total);
    }
  }

  void add_task(const Json& task) {
    const int id = static_cast<int>(integer_at(task, "id"));
    Earlier earlier;
    for (const Json& prediction : list_at(task, "predictions")) {
      const std::string version = text_at(prediction, "model_version");
      if (is_ours(version)) earlier[integer_at(prediction, "id")] = version;
    }
    try {
      std::ranges::move(
          images_of(id, to_text(member(task, "data")), project_.config(), project_.downloader(),
                    std::bind_front(&Run::store, this, id, std::move(earlier))),
          std::back_inserter(images_));
    } catch (const Error& error) {
      spdlog::warn("Passed over task {}: {}", id, error.what());
      unusable_.push_back({fmt::format("task {}", id), error.what()});
    }
  }

  /// The new one goes in first, so that a task is never left with none.
  void store(int task, const Earlier& earlier, Json prediction) const {
    const auto is_current = [&](const auto& entry) { return entry.second == version_; };
    if (std::ranges::none_of(earlier, is_current)) {
      prediction["task"] = task;
      prediction["model_version"] = version_;
      api_.request("POST", "/api/predictions/", to_text(prediction));
    }
    for (const auto& entry : earlier) {
      if (!is_current(entry))
        api_.request("DELETE", fmt::format("/api/predictions/{}/", entry.first));
    }
  }

  /// Label Studio's labelling stream shows only the predictions that the project has chosen.
  void show_predictions() const {
    const std::string& shown = project_.shown_version();
    if (shown == version_ || (!shown.empty() && !is_ours(shown))) return;
    const std::string path = fmt::format("/api/projects/{}/", project_.name().id);
    // A connection's title may look like one of our versions, and must stay chosen.
    const Json backends =
        parse_json(api_.request("GET", fmt::format("/api/ml/?project={}", project_.name().id)));
    if (!backends.empty()) return;
    api_.request("PATCH", path, to_text({{"model_version", version_}}));
  }

  ImageProject project_;
  Api& api_;
  const LabelSettings& settings_;
  std::vector<ImageToLabel> images_;
  std::vector<LabelSummary::Failure> unusable_;
  std::string version_;
};

}  // namespace

LabelSummary label_project(const Downloader& downloader, int project,
                           const std::filesystem::path& state_root, const LabelSettings& settings) {
  return Run(downloader, project, settings)(state_root);
}

}  // namespace herdmask::label_studio
