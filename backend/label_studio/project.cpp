#include "label_studio/project.h"

#include <algorithm>
#include <limits>

#include "common/error_context.h"
#include "jobs/state_folder.h"
#include "label_studio/video.h"

namespace herdmask::label_studio {
namespace {

constexpr std::string_view our_versions = "herdmask-track-";
constexpr int task_folder_format = 1;

/// The result that a person last saved, or an empty list.
Json latest_work(const Json& task) {
  const Json* latest = nullptr;
  for (const char* kind : {"annotations", "drafts"}) {
    if (!find_member(task, kind)) continue;
    for (const Json& work : list_at(task, kind)) {
      if (flag_at(work, "was_cancelled")) continue;
      if (!latest || text_at(work, "updated_at") >= text_at(*latest, "updated_at")) latest = &work;
    }
  }
  return latest && find_member(*latest, "result") ? list_at(*latest, "result") : Json::array();
}

Json with_tracks(Json result, const Json& tracked) {
  for (Json& region : result) {
    const auto same = std::ranges::find_if(tracked, [&](const Json& other) {
      return text_at(other, "id") == text_at(region, "id") && other["type"] == region["type"];
    });
    if (same != tracked.end()) region = *same;
  }
  return result;
}

}  // namespace

Project::Project(std::shared_ptr<Api> api, int id)
    : api_(std::move(api)),
      id_(id),
      config_(Config::parse(
          text_at(parse_json(api_->request("GET", fmt::format("/api/projects/{}/", id))),
                  "label_config"))) {
  const Object* video = config_.first_object_of("video");
  if (!video || !config_.first_control_of("videorectangle", video->name)) {
    throw InputError("Project {}'s labelling config has no Video with a VideoRectangle", id);
  }
}

std::vector<std::int64_t> Project::tasks() const {
  std::vector<std::int64_t> ids;
  for (int number = 1;; ++number) {
    const Json page = parse_json(api_->request(
        "GET", fmt::format("/api/tasks/?project={}&page={}&page_size=100", id_, number)));
    for (const Json& task : list_at(page, "tasks")) ids.push_back(integer_at(task, "id"));
    if (list_at(page, "tasks").empty() || std::ssize(ids) >= integer_at(page, "total")) return ids;
  }
}

bool Project::track(std::int64_t id, const TrackSettings& settings) const {
  return with_context(fmt::format("Task {}", id), [&] {
    const Json task =
        parse_json(api_->request("GET", fmt::format("/api/tasks/{}/?resolve_uri=false", id)));
    const Json work = latest_work(task);
    VideoBoxes boxes(work);
    if (boxes.empty()) return false;

    // The folder's lock also keeps two runs from storing one prediction twice.
    const std::string place = ContentKey::of(api_->url().shown()).hex().substr(0, 8);
    const StateFolder folder(settings.state_root / fmt::format("task-{}-{}", id, place),
                             task_folder_format);
    const std::string data = member(task, "data").dump();
    const Tracking tracking = settings.tracking();
    const ContentKey inputs = ContentKey::of(work.dump()).then(data).then(tracking.version);
    const std::string version = fmt::format("{}{}", our_versions, inputs.hex().substr(0, 8));
    const Json earlier =
        parse_json(api_->request("GET", fmt::format("/api/predictions/?task={}", id)));
    const bool stored = std::ranges::any_of(
        as_list(earlier, "The predictions"),
        [&](const Json& prediction) { return text_at(prediction, "model_version") == version; });

    if (!stored) {
      const Object& video = boxes.video(config_);
      const http::JsonView view = http::JsonView::of(data);
      EditorFrames frames(
          Media(address_of(video, 0, view), static_cast<int>(id), api_, settings.reach),
          {.timeout = std::chrono::days(1), .most_bytes = std::numeric_limits<std::size_t>::max()},
          folder.path() / "video", frame_rate_of(video, view));
      const Json tracked =
          boxes.track(frames, tracking,
                      {.state_folder = folder.path() / "tracking", .progress = settings.progress});
      const Json prediction{
          {"task", id}, {"model_version", version}, {"result", with_tracks(work, tracked)}};
      api_->request("POST", "/api/predictions/", prediction.dump());
    }
    for (const Json& prediction : earlier) {
      const std::string its = text_at(prediction, "model_version");
      if (!its.starts_with(our_versions) || its == version) continue;
      api_->request("DELETE", fmt::format("/api/predictions/{}/", integer_at(prediction, "id")));
    }
    std::filesystem::remove_all(folder.path());
    return !stored;
  });
}

}  // namespace herdmask::label_studio
