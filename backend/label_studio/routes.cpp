#include "label_studio/routes.h"

#include <map>
#include <mutex>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "http/password.h"
#include "jobs/state_folder.h"
#include "label_studio/config.h"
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

/// To ask again, the annotator takes a box's label off and puts it back. Only the second counts.
bool is_labelled_video_box(const JsonView& region) {
  return region["type"].string_or("") == "videorectangle" &&
         !region["value"]["labels"].elements().empty();
}

class Backend : public std::enable_shared_from_this<Backend> {
 public:
  Backend(Inference& inference, Options options)
      : inference_(inference), options_(std::move(options)), pictures_(inference) {
    if (options_.url) api_ = std::make_shared<Api>(*options_.url, options_.token);
  }

  /// Label Studio shows what goes wrong here when a connection is saved, but says nothing when a
  /// click fails, so whatever can be checked is checked now.
  Response setup(const Request& request) {
    authenticate(request);
    const JsonView call = JsonView::of(request.body);
    if (const std::string schema = call["schema"].string_or(""); !schema.empty()) {
      Config::parse(schema).check_usable();
    }
    inference_.await_model(std::chrono::seconds(1));
    adopt_token(call);
    return http::json_response(Json{{"model_version", version()}}.dump());
  }

  Response versions(const Request& request) {
    authenticate(request);
    return http::json_response(Json{{"versions", {version()}}}.dump());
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
      if (tasks.size() == 1) warm(call, tasks[0], config);
      // An empty entry stores no prediction, so we hear of it each time that a task is opened.
      return http::json_response(Json{{"results", Json(tasks.size(), Json::array())}}.dump());
    }

    const std::vector<JsonView> regions = context["result"].elements();
    if (std::ranges::any_of(regions, is_labelled_video_box)) return track(call, tasks[0], config);
    const auto prompts = Prompts::among(regions, config);
    if (!prompts) return prediction(Json::array(), 0);
    const Object* image = config.object(prompts->object());
    if (!image) throw InputError("The labelling config has no Image named {}", prompts->object());
    const Control& output = config.output_for(image->name, prompts->control());
    const Outline outline =
        inference_.outline(source(call, tasks[0], *image, prompts->page().value_or(0))(),
                           [&](cv::Size size) { return prompts->in_pixels(size); });
    // Accepting a region replaces any other with its id. The request holds the draft as well as
    // the prompts, so an id made from it is not one that the annotator has already accepted.
    const Placement placement{ContentKey::of(request.body).hex().substr(0, 10), image->name,
                              prompts->page(), prompts->labels()};
    Json region = to_region(outline, output, placement, config, tasks[0]["data"]);
    return with_engine_time(prediction(std::move(region), outline.score), outline.engine_time);
  }

 private:
  Response track(const JsonView& call, const JsonView& task, const Config& config) {
    using std::chrono::milliseconds;
    const milliseconds allowed(std::llround(options_.video_seconds * 1000));
    const Deadline deadline = Deadline::clock::now() + allowed;
    VideoBoxes boxes(call["params"]["context"]["result"].parse());
    if (boxes.empty()) return prediction(Json::array(), 0);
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
      regions = boxes.track(frames, tracking_with(engine.model()), options, deadline);
    });
    return prediction(std::move(regions), 1);
  }

  void authenticate(const Request& request) const {
    if (options_.password.empty() || http::gives_password(request, options_.password)) return;
    throw http::StatusError(401, "Choose Basic authentication, and give HERDMASK_PASSWORD");
  }

  [[nodiscard]] std::string version() const {
    const std::string model = inference_.status().version;
    return model.empty() ? "herdmask" : "herdmask-" + model;
  }

  [[nodiscard]] Response prediction(Json result, float score) const {
    Json entry = {{"model_version", version()}, {"score", score}, {"result", std::move(result)}};
    return http::json_response(Json{{"results", Json::array({std::move(entry)})}}.dump());
  }

  void adopt_token(const JsonView& call) {
    const JsonView token = call["access_token"];
    if (!api_ || api_->has_token() || token.is_null()) return;
    if (token.text().size() > 4096) token.expected("a token");
    auto api = std::make_shared<Api>(api_->url(), token.string());
    const std::lock_guard lock(mutex_);
    if (project_apis_.size() >= most_projects) project_apis_.erase(project_apis_.begin());
    project_apis_[ContentKey::of(call["project"].text())] = std::move(api);
  }

  Media media(const JsonView& call, const JsonView& task, std::string_view address) {
    std::unique_lock lock(mutex_);
    const auto adopted = project_apis_.find(ContentKey::of(call["project"].text()));
    const auto api = adopted == project_apis_.end() ? api_ : adopted->second;
    lock.unlock();
    Media media(address, task["id"].is_null() ? 0 : task["id"].integer(), api, options_.reach);
    const JsonView params = call["params"];
    media.set_login(params["login"].string_or(""), params["password"].string_or(""));
    return media;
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
  Pictures pictures_;
  std::shared_ptr<Api> api_;
  std::timed_mutex one_video_;
  std::mutex mutex_;
  std::map<ContentKey, std::shared_ptr<Api>> project_apis_;
};

}  // namespace

void add_routes(http::Router& router, Inference& inference, const Options& options) {
  const auto backend = std::make_shared<Backend>(inference, options);
  router.add("POST", "/setup", std::bind_front(&Backend::setup, backend));
  router.add("POST", "/predict", std::bind_front(&Backend::predict, backend));
  router.add("GET", "/versions", std::bind_front(&Backend::versions, backend));
  // Events come unauthenticated, from inside the annotator's own request. None is acted on.
  for (const char* path : {"/webhook", "/train"}) {
    router.add("POST", path, [](const Request&) { return http::json_response("{}"); });
  }
}

}  // namespace herdmask::label_studio
