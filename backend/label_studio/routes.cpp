#include "label_studio/routes.h"

#include <map>
#include <mutex>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "http/password.h"
#include "jobs/state_folder.h"
#include "label_studio/batch.h"
#include "label_studio/learner.h"
#include "label_studio/pictures.h"
#include "label_studio/prompts.h"
#include "label_studio/regions.h"
#include "label_studio/video.h"

namespace herdmask::label_studio {
namespace {

using http::JsonView;
using http::Request;
using http::Response;

constexpr std::size_t most_projects = 1024;
constexpr std::size_t most_video_bytes = std::size_t{4} << 30;
constexpr std::chrono::seconds wait_for_learning(10);

std::optional<ProjectName> project_in(const JsonView& call) {
  const JsonView project = call["project"];
  if (project.is_string()) return ProjectName::parse(project.string());
  if (!project.is_object() || !project["id"].is_number()) return {};
  return ProjectName::of(project["id"].integer(), project["created_at"].string_or(""));
}

bool wants_predictions(const Config& config) {
  return std::ranges::any_of(config.objects, [&](const Object& object) {
    const Control* output = output_on(object, config);
    return output && !output->model_skip;
  });
}

/// To ask again, the annotator takes a box's label off and puts it back. Only the second counts.
bool is_labelled_video_box(const JsonView& region) {
  return region["type"].string_or("") == "videorectangle" &&
         !region["value"]["labels"].elements().empty();
}

class Backend : public std::enable_shared_from_this<Backend> {
 public:
  Backend(Inference& inference, Options options)
      : inference_(inference), options_(std::move(options)) {
    if (options_.url) api_ = std::make_shared<Api>(*options_.url, options_.token);
  }

  /// Label Studio shows what goes wrong here when a connection is saved, but says nothing when a
  /// click fails, so whatever can be checked is checked now.
  Response setup(const Request& request) {
    authenticate(request);
    const JsonView call = JsonView::of(request.body);
    const std::string schema = call["schema"].string_or("");
    const Config config = schema.empty() ? Config() : Config::parse(schema);
    config.check_usable();
    inference_.await_model(std::chrono::seconds(1));
    adopt_token(call);
    if (labels_images(config)) meet(call);
    const bool ready = inference_.status().stage == Inference::Status::Stage::ready;
    const std::string current = version(ready ? adaptation(call) : Adaptation());
    return http::json_response(Json{{"model_version", current}}.dump());
  }

  /// Events come unauthenticated, from inside the annotator's own request. So they are answered at
  /// once, and say only which project to look at.
  Response event(const Request& request) {
    const JsonView call = JsonView::of(request.body);
    const std::string action = call["action"].string_or("");
    if (action == "START_TRAINING" || request.path == "/train") {
      authenticate(request);
      if (!api_) spdlog::warn("To learn, herdmask needs LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY");
      if (const auto project = meet(call)) learner_.start_training(*project);
    } else if (action.starts_with("ANNOTATION") || action == "TASKS_DELETED") {
      if (call["project"].is_object()) learner_.hint(call["project"]["id"].integer());
    }
    return http::json_response("{}");
  }

  Response versions(const Request& request) {
    authenticate(request);
    return http::json_response(Json{{"versions", {version({})}}}.dump());
  }

  Response predict(const Request& request) {
    authenticate(request);
    const JsonView call = JsonView::of(request.body);
    const JsonView listed = call["tasks"];
    if (listed.is_null()) listed.expected("a list");
    const std::vector<JsonView> tasks = listed.elements();
    const Config config = Config::parse(call["label_config"].string());
    const JsonView context = call["params"]["context"];
    if (context.is_null() || tasks.empty()) {
      return http::json_response(to_text({{"results", label(call, tasks, config)}}));
    }

    const std::vector<JsonView> regions = context["result"].elements();
    if (std::ranges::any_of(regions, is_labelled_video_box)) return track(call, tasks[0], config);
    const auto prompts = Prompts::among(regions, config);
    if (!prompts) return prediction(call, Json::array(), 0);
    const Object* image = config.object(prompts->object());
    if (!image) throw InputError("The labelling config has no Image named {}", prompts->object());
    const Control& output = config.output_for(image->name, prompts->control());
    Adaptation learned = adaptation(call);
    std::vector<std::string> labels = prompts->labels();
    if (!labels.empty()) learned.finder.reset();
    const Outline outline = inference_.outline(
        source(call, tasks[0], *image, prompts->page().value_or(0))(),
        [&](cv::Size size) { return prompts->in_pixels(size); }, learned);
    if (!outline.label.empty()) labels.push_back(outline.label);
    // Accepting a region replaces any other with its id. The request holds the draft as well as
    // the prompts, so an id made from it is not one that the annotator has already accepted.
    const Placement placement{ContentKey::of(request.body).hex().substr(0, 10), image->name,
                              prompts->page(), labels};
    Json region = to_region(outline, output, placement, config, tasks[0]["data"]);
    return with_engine_time(prediction(call, std::move(region), outline.score),
                            outline.engine_time);
  }

 private:
  /// An entry that is an empty list stores no prediction, so that the task is asked about again.
  Json label(const JsonView& call, const std::vector<JsonView>& tasks, const Config& config) {
    const Deadline deadline =
        Deadline::clock::now() +
        std::chrono::milliseconds(std::llround(options_.batch_seconds * 1000));
    Json results(tasks.size(), Json::array());
    const auto project = labels_images(config) ? meet(call) : std::nullopt;
    // A model that only answers clicks has no finder, which is known once it has loaded.
    if (!wants_predictions(config) || !inference_.model() || !inference_.status().finder) {
      if (tasks.size() == 1) warm(call, tasks[0], config);
      return results;
    }
    if (project) learner_.await(*project, wait_for_learning);
    const Adaptation learned = adaptation(call);
    const Finder finder = learned.finder.value_or(inference_.finder());
    Json predictions = predictor_.predict({tasks, config, downloader(call), finder, deadline});
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      Json& made = predictions[index];
      // That nothing is there is worth storing only once the project's animals are known.
      if (made.is_null() || (made["result"].empty() && !learned.finder)) continue;
      made["model_version"] = version(learned);
      results[index] = std::move(made);
    }
    return results;
  }

  Response track(const JsonView& call, const JsonView& task, const Config& config) {
    using std::chrono::milliseconds;
    const milliseconds allowed(std::llround(options_.video_seconds * 1000));
    const Deadline deadline = Deadline::clock::now() + allowed;
    VideoBoxes boxes(call["params"]["context"]["result"].parse());
    if (boxes.empty()) return prediction(call, Json::array(), 0);
    const std::unique_lock turn(one_video_, Deadline::clock::now() + allowed / 2);
    if (!turn) throw http::StatusError(429, "Another video is being tracked: try again");

    const Object& video = boxes.video(config);
    const StateFolder scratch({}, 0);
    EditorFrames frames(media(call, task, address_of(video, 0, task["data"])),
                        {.timeout = allowed / 2, .most_bytes = most_video_bytes},
                        scratch.path() / "video", frame_rate_of(video, task["data"]));
    Json regions;
    inference_.run(http::Priority::long_job, [&](Segmenter& engine) {
      spdlog::info("Tracking boxes through {} frames", frames.count());
      const TrackOptions options{.progress = [&](auto...) { inference_.between_steps(); }};
      regions = boxes.track(frames, tracking_with(engine.model(), {.learning = Learning::off}),
                            options, deadline);
    });
    return prediction(call, std::move(regions), 1);
  }

  void authenticate(const Request& request) const {
    if (options_.password.empty() || http::gives_password(request, options_.password)) return;
    throw http::StatusError(401, "Choose Basic authentication, and give HERDMASK_PASSWORD");
  }

  std::optional<ProjectName> meet(const JsonView& call) {
    const auto project = project_in(call);
    if (project && api_) learner_.meet(*project, downloader(call));
    return project;
  }

  Adaptation adaptation(const JsonView& call) {
    const auto project = project_in(call);
    return project ? learner_.adaptation(*project) : Adaptation();
  }

  [[nodiscard]] std::string version(const Adaptation& learned) const {
    const Inference::Status shared = inference_.status();
    return version_of(learned.segmenter ? learned.segmenter->model()->version() : shared.version,
                      learned.finder ? learned.finder : shared.finder);
  }

  Response prediction(const JsonView& call, Json result, float score) {
    Json entry = {{"model_version", version(adaptation(call))},
                  {"score", score},
                  {"result", std::move(result)}};
    return http::json_response(Json{{"results", Json::array({std::move(entry)})}}.dump());
  }

  void adopt_token(const JsonView& call) {
    const JsonView token = call["access_token"];
    if (!api_ || api_->has_token() || token.is_null()) return;
    if (token.text().size() > 4096) token.expected("a token");
    auto api = std::make_shared<Api>(api_->url(), token.string());
    const std::lock_guard lock(mutex_);
    if (project_apis_.size() >= most_projects) project_apis_.erase(project_apis_.begin());
    project_apis_[project_in(call)] = std::move(api);
  }

  Downloader downloader(const JsonView& call) {
    const JsonView params = call["params"];
    const std::lock_guard lock(mutex_);
    const auto adopted = project_apis_.find(project_in(call));
    return {adopted == project_apis_.end() ? api_ : adopted->second, options_.reach,
            params["login"].string_or(""), params["password"].string_or("")};
  }

  Media media(const JsonView& call, const JsonView& task, std::string_view address) {
    return downloader(call).media(address, id_of(task));
  }

  /// Fetches the task's image when called, which may be after the request is gone.
  std::function<Picture()> source(const JsonView& call, const JsonView& task, const Object& image,
                                  int page) {
    std::string address = address_of(image, page, task["data"]);
    if (address.starts_with("data:")) {
      const auto held = std::make_shared<const std::string>(std::move(address));
      return [held] { return picture_from_data_address(held); };
    }
    return [self = shared_from_this(), media = media(call, task, address)] {
      return self->pictures_.fetch(media);
    };
  }

  /// The editor waits for our reply before it shows the task, so the work comes after it.
  void warm(const JsonView& call, const JsonView& task, const Config& config) {
    if (const Object* image = config.first_object_of("image")) {
      inference_.warm(source(call, task, *image, 0));
    }
  }

  Inference& inference_;
  Options options_;
  Pictures pictures_{inference_};
  Predictor predictor_{inference_, pictures_};
  Learner learner_{inference_, options_.state_root, options_.refiner_steps};
  std::shared_ptr<Api> api_;
  std::timed_mutex one_video_;
  std::mutex mutex_;
  std::map<std::optional<ProjectName>, std::shared_ptr<Api>> project_apis_;
};

}  // namespace

void add_routes(http::Router& router, Inference& inference, const Options& options) {
  const auto backend = std::make_shared<Backend>(inference, options);
  router.add("POST", "/setup", std::bind_front(&Backend::setup, backend));
  router.add("POST", "/predict", std::bind_front(&Backend::predict, backend));
  router.add("GET", "/versions", std::bind_front(&Backend::versions, backend));
  for (const char* path : {"/webhook", "/train"}) {
    router.add("POST", path, std::bind_front(&Backend::event, backend));
  }
}

}  // namespace herdmask::label_studio
