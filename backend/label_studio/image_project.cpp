#include "label_studio/image_project.h"

#include <algorithm>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "common/files.h"
#include "common/spread.h"
#include "formats/label_studio_regions.h"

namespace herdmask::label_studio {
namespace {

using http::JsonView;

constexpr std::size_t tasks_a_page = 12;
constexpr std::size_t most_pages = 50;

/// "Create Annotations From Predictions" makes ones that nobody has spent any time on.
bool is_reviewed(const Json& annotation) {
  return !flag_at(annotation, "was_cancelled") &&
         (!find_member(annotation, "parent_prediction") || find_member(annotation, "lead_time"));
}

/// The ground truth, or else the newest.
const Json* best_annotation(const Json& task) {
  const auto rank = [](const Json& one) {
    return std::pair(flag_at(one, "ground_truth"), text_at(one, "updated_at"));
  };
  const Json* best = nullptr;
  for (const Json& annotation : list_at(task, "annotations")) {
    if (is_reviewed(annotation) && (!best || rank(annotation) >= rank(*best))) best = &annotation;
  }
  return best;
}

}  // namespace

std::string AnnotatedTask::fingerprint() const {
  return ContentKey::of(data).then(to_text(*result)).hex();
}

ImageProject::ImageProject(Downloader downloader, int id) : downloader_(std::move(downloader)) {
  const Json about =
      parse_json(downloader_.api->request("GET", fmt::format("/api/projects/{}/", id)));
  name_ = ProjectName::of(id, text_at(about, "created_at")).value_or(ProjectName{id});
  config_ = Config::parse(text_at(about, "label_config"));
  shown_version_ = text_at(about, "model_version");
  downloader_.login = text_at(about, "task_data_login");
  downloader_.password = text_at(about, "task_data_password");
  if (!labels_images(config_)) {
    throw InputError(
        "Project {}'s labelling config has no Image with PolygonLabels, BrushLabels or "
        "RectangleLabels",
        id);
  }
}

/// The export would do too, but it sends every annotation and leaves a copy on the server's disk.
/// Without `review`, a project may ask its backend to predict each task that is listed.
Json ImageProject::list(std::string_view comparison, std::string_view order,
                        const std::string& more) const {
  const std::string query = fmt::format(
      R"({{"ordering":["{}"],"filters":{{"conjunction":"and","items":[{{"filter":)"
      R"("filter:tasks:total_annotations","operator":"{}","type":"Number","value":0}}]}}}})",
      order, comparison);
  return parse_json(downloader_.api->request(
      "GET", fmt::format("/api/tasks/?project={}&resolve_uri=false&review=true&query={}&{}",
                         name_.id, query_escaped(query), more)));
}

AnnotatedTasks ImageProject::annotated(int page) const {
  const Json listed = list("greater", "-tasks:updated_at",
                           fmt::format("fields=all&page={}&page_size={}", page, tasks_a_page));
  AnnotatedTasks found{.total = integer_at(listed, "total")};
  for (const Json& task : list_at(listed, "tasks")) {
    if (const Json* annotation = best_annotation(task)) {
      found.tasks.emplace_back(integer_at(task, "id"), to_text(member(task, "data")),
                               std::make_shared<const Json>(list_at(*annotation, "result")));
    }
  }
  return found;
}

AnnotatedTasks ImageProject::latest() const { return annotated(1); }

void ImageProject::add_older(AnnotatedTasks& latest, std::size_t most) const {
  std::vector<AnnotatedTask>& tasks = latest.tasks;
  const std::size_t pages = (latest.total + tasks_a_page - 1) / tasks_a_page;
  // Where those pages hold too few that a person has reviewed, others are read as well.
  std::vector<std::size_t> order = spread(pages, most / tasks_a_page);
  for (const std::size_t page : spread(pages, most_pages)) {
    if (!std::ranges::contains(order, page)) order.push_back(page);
  }
  for (const std::size_t page : order) {
    if (page == 0 || tasks.size() >= most) continue;
    std::ranges::move(annotated(static_cast<int>(page) + 1).tasks, std::back_inserter(tasks));
  }
  std::ranges::stable_sort(tasks, {}, &AnnotatedTask::id);
  tasks.erase(std::ranges::unique(tasks, {}, &AnnotatedTask::id).begin(), tasks.end());
}

Json ImageProject::bare(int page, int size, bool with_predictions) const {
  return list(
      "equal", "tasks:id",
      fmt::format("{}page={}&page_size={}", with_predictions ? "fields=all&" : "", page, size));
}

std::vector<LazyImage> ImageProject::unlabelled() const {
  const Json listed = bare(1, 50);
  const Json& tasks = list_at(listed, "tasks");
  std::vector<LazyImage> images;
  for (const std::size_t index : spread(tasks.size(), most_unlabelled)) {
    try {
      const std::string data = to_text(member(tasks[index], "data"));
      const std::vector<Page> pages = pages_of(config_, JsonView::of(data));
      if (pages.empty()) continue;
      images.push_back(downloader_.image(pages[0].address, integer_at(tasks[index], "id")));
    } catch (const Error&) {
      continue;  // It is reported when its turn comes to be labelled.
    }
  }
  return images;
}

MarkedImage ImageProject::example(const AnnotatedTask& task, const Page& page,
                                  const std::filesystem::path& folder) const {
  const Control* labelling = config_.labels_for(*page.output, page.object);
  const auto regions = std::make_shared<Json>(Json::array());
  for (const Json& region : *task.result) {
    const std::string control = text_at(region, "from_name");
    const bool names_it = labelling && control == labelling->name;
    if (text_at(region, "to_name") != page.object) continue;
    if (names_it || control == page.output->name) regions->push_back(region);
  }

  const std::string bytes = downloader_.bytes(page.address, task.id);
  std::ignore = decode_image(bytes);
  const std::filesystem::path file = folder / ContentKey::of(bytes).hex();
  write_file(file, bytes);
  const std::string name = fmt::format("task {}", task.id);
  const auto draw = [regions, index = page.index.value_or(0)](AnnotatedImage& image) {
    read_regions(*regions, image, index);
  };
  const StoredImage marks{{.name = name, .file = file}, draw, name};
  for (const AnnotatedAnimal& animal : marks.read().animals) {
    if (!labelling || animal.label.empty()) continue;
    if (!find_label(*labelling, animal.label, JsonView::of(task.data))) {
      throw InputError("The labelling config has no label {:?}", animal.label);
    }
  }
  return MarkedImage::of(marks);
}

std::vector<MarkedImage> ImageProject::examples(const std::vector<AnnotatedTask>& tasks,
                                                const std::filesystem::path& folder,
                                                const Progress& progress) const {
  std::vector<MarkedImage> examples;
  for (std::int64_t done = 0; const AnnotatedTask& task : tasks) {
    progress("Fetching examples", done++, std::ssize(tasks));
    try {
      const std::vector<Page> pages = pages_of(config_, JsonView::of(task.data));
      for (const std::size_t index : spread(pages.size(), tasks_a_page)) {
        MarkedImage one = example(task, pages[index], folder);
        // Of several pictures, a bare one may just not have been looked at.
        if (pages.size() == 1 || !one.marks.read().animals.empty())
          examples.push_back(std::move(one));
      }
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      spdlog::warn("Project {}: task {} is not learned from: {}", name_.id, task.id,
                   http::printable(error.what()));
    }
  }
  return examples;
}

}  // namespace herdmask::label_studio
