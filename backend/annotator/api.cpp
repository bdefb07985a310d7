#include "annotator/api.h"

#include <nlohmann/json.hpp>

#include "annotator/export.h"
#include "annotator/wire.h"
#include "common/limits.h"
#include "formats/shapes.h"
#include "formats/text.h"
#include "formats/write.h"
#include "geometry/id_map.h"

namespace herdmask::annotator {
namespace {

using Clock = std::chrono::steady_clock;
using http::Response;

Response reply(const Json& json = Json::object()) { return http::json_response(to_text(json)); }

/// The message of what `work` throws, if anything.
std::string failure_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

struct Api::Call {
  const http::Request& request;
  std::string key;
  int frame = 0;

  [[nodiscard]] Json body() const { return parse_json(request.body); }
};

Api::Api(Inference& inference, Monitor& monitor, Options options)
    : inference_(inference), monitor_(monitor), options_(std::move(options)) {}

Response Api::answer(const http::Request& request, std::string_view path) {
  static const std::map<std::string, Response (Api::*)(const Call&)> routes{
      {"GET folder", &Api::list},       {"POST details", &Api::details},
      {"GET status", &Api::status},     {"PUT file", &Api::add_file},
      {"PUT labels", &Api::add_labels}, {"DELETE file", &Api::remove_file},
      {"GET image", &Api::image},       {"GET sheet", &Api::open_sheet},
      {"PUT sheet", &Api::save_sheet},  {"POST prepare", &Api::prepare},
      {"POST outline", &Api::outline},  {"POST learn", &Api::learn},
      {"POST find", &Api::find},        {"GET timeline", &Api::timeline},
      {"PUT timeline", &Api::timeline}, {"POST export", &Api::download}};
  std::vector<std::string_view> parts = split(path, "/");
  const std::size_t given = parts.size();
  parts.resize(3);
  const auto route = routes.find(fmt::format("{} {}", request.method, parts[0]));
  if (route == routes.end() || given > parts.size()) throw http::StatusError(404, "No such route");
  const int frame = parts[2].empty() ? 0 : to_frame(parse_number(parts[2], "The frame"));
  return (this->*route->second)({request, std::string(parts[1]), frame});
}

Subject Api::subject_of(const Call& call) { return workspace_.subject(call.key, call.frame); }

Response Api::list(const Call&) {
  Json items = Json::array();
  for (const Item& item : folder_.list()) items.push_back(item_json(item));
  return reply({{"path", folder_.root().string()},
                {"takesDrops", folder_.takes_drops()},
                {"formats", format_names()},
                {"mostBytes", limits::request_bytes},
                {"items", std::move(items)}});
}

/// Opening every file of a large folder would take too long, so the page names those in view.
Response Api::details(const Call& call) {
  const Json keys = call.body();
  Json all = Json::array();
  for (const Json& key : as_list(keys, "keys")) {
    Json labels = Json::array();
    const std::string problem = failure_of([&] {
      const Item item = folder_.item(as_text(key, "key"));
      std::ignore = folder_.file(item.name);
      if (item.video) return;
      const Sheet::Content content = sheet_of_photo(folder_, item).read();
      for (const EditedAnimal& animal : content.animals) labels.push_back(animal.label);
    });
    all.push_back({{"labels", std::move(labels)}, {"problem", problem}});
  }
  return reply(all);
}

Response Api::status(const Call& call) {
  Json report = monitor_.report();
  report.update({{"learned", suggester_.progress()},
                 {"host", options_.guard.host},
                 {"port", call.request.port},
                 {"loopback", options_.guard.listens_on_loopback()},
                 {"password", !options_.guard.password.empty()},
                 {"labelStudioUrl", options_.label_studio_url},
                 {"labelStudioToken", options_.has_label_studio_token}});
  return reply(report);
}

Response Api::add_file(const Call& call) {
  return reply(item_json(folder_.add(from_base64(call.key, "The name"), call.request.body)));
}

Response Api::add_labels(const Call& call) {
  folder_.check_takes_drops();
  sheet_of_photo(folder_, folder_.item(call.key)).adopt(call.request.body);
  return reply();
}

Response Api::remove_file(const Call& call) {
  folder_.check_takes_drops();
  const Item item = folder_.item(call.key);
  workspace_.close(item);
  folder_.remove(item);
  return reply();
}

Response Api::image(const Call& call) {
  return {.headers = {{"content-type", "image/jpeg"}}, .body = workspace_.jpeg(subject_of(call))};
}

Response Api::open_sheet(const Call& call) {
  const Subject subject = subject_of(call);
  const Sheet sheet = workspace_.sheet(subject);
  Sheet::Content content;
  std::string locked = failure_of([&] { content = sheet.read(); });
  if (locked.empty()) locked = failure_of([&] { sheet.check_writable(); });
  Json json = content_json(content);
  json.update({{"width", sheet.image().size.width},
               {"height", sheet.image().size.height},
               {"locked", locked},
               {"tracked", Json::array()}});
  if (subject.clip) {
    json["seconds"] = subject.clip->frames().seconds(subject.frame);
    for (const AnnotatedAnimal& animal : subject.clip->tracked(subject.frame)) {
      json["tracked"].push_back(animal_json(animal));
    }
  }
  return reply(json);
}

Response Api::save_sheet(const Call& call) {
  const Subject subject = subject_of(call);
  const Json body = call.body();
  const std::vector<EditedAnimal> animals = animals_from(member(body, "animals"));
  const std::string revision = text_at(body, "revision");
  const std::string saved =
      subject.clip ? subject.clip->save(subject.frame, animals, revision)
                   : workspace_.sheet(subject).save(animals, revision, flag_at(body, "emptyPen"));
  return reply({{"revision", saved}});
}

/// Unlike Inference::warm it waits, so the page knows when to go on to the next, and which that is.
Response Api::prepare(const Call& call) {
  const Picture picture = workspace_.picture(subject_of(call));
  if (inference_.cached(picture.key)) return reply();
  Image image = picture.decode();
  inference_.run(http::Priority::warm_up, [&](Segmenter& engine) {
    if (engine.cached(picture.key)) return;
    const auto start = Clock::now();
    engine.embed(picture.key, [&] { return image; });
    monitor_.note_time("encode", Clock::now() - start);
  });
  return reply();
}

Response Api::outline(const Call& call) {
  const Json body = call.body();
  const Subject subject = subject_of(call);
  if (subject.clip) subject.clip->note_click();
  const Outline found = inference_.outline(workspace_.picture(subject),
                                           [&](cv::Size size) { return prompt_from(body, size); });
  return with_engine_time(reply(rings_json(to_polygons(found.mask))), found.engine_time);
}

Response Api::learn(const Call& call) { return reply(suggester_.learn(subject_of(call))); }

Response Api::find(const Call& call) {
  const Subject subject = subject_of(call);
  const cv::Size size = workspace_.sheet(subject).image().size;
  const Json outlines = call.body();
  check_animal_count(as_list(outlines, "known").size());
  std::vector<Mask> known;
  for (const Json& rings : outlines) known.push_back(fill(rings_from(rings), size));
  const auto start = Clock::now();
  Json found = Json::array();
  for (const FoundAnimal& animal : suggester_.find(subject, known)) {
    found.push_back(animal_json({{0, animal.mask}, animal.label}));
  }
  monitor_.note_time("find", Clock::now() - start);
  return reply(found);
}

Response Api::timeline(const Call& call) {
  const Subject subject = subject_of(call);
  if (!subject.clip) throw InputError("{} is no video", subject.item.name);
  Clip& clip = *subject.clip;
  if (call.request.method == "PUT") flag_at(call.body(), "following") ? clip.track() : clip.pause();
  Json json = timeline_json(clip.timeline());
  json["count"] = clip.frames().count();
  json["seconds"] = clip.frames().seconds(clip.frames().count() - 1);
  return reply(json);
}

Response Api::download(const Call& call) {
  const Json body = call.body();
  const std::string format = as_text(member(body, "format"), "format");
  std::vector<std::string> labels;
  for (const Json& label : list_at(body, "labels")) labels.push_back(as_text(label, "label"));
  const Subject subject = subject_of(call);
  Download made = subject.clip ? export_video(*subject.clip, format, std::move(labels))
                               : export_photos(folder_, format, std::move(labels));
  return {
      .headers = {{"content-type", "application/octet-stream"}, {"x-extension", made.extension}},
      .body = std::move(made.bytes)};
}

}  // namespace herdmask::annotator
