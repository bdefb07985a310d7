#include <algorithm>
#include <charconv>
#include <map>

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "formats/label_studio_regions.h"
#include "formats/names.h"
#include "formats/readers.h"
#include "formats/shapes.h"
#include "geometry/image_limit.h"

namespace herdmask {
namespace {

/// The result that stands for a task.
struct Work {
  const Json* task = nullptr;
  const Json* result = nullptr;
  Origin origin = Origin::labelled;
};

/// The ground truth, or else the newest annotation, or else the newest prediction.
std::optional<Work> work_of(const Json& task) {
  if (find_member(task, "data") == nullptr) {
    throw InputError("This list holds no Label Studio tasks. Export them as JSON, not JSON-MIN");
  }
  for (const std::string_view key : {"annotations", "predictions"}) {
    const auto rank = [](const Json& work) {
      return std::pair(flag_at(work, "ground_truth"), text_at(work, "updated_at"));
    };
    const Json* best = nullptr;
    for (const Json& work : list_at(task, key)) {
      if (!work.is_object() || flag_at(work, "was_cancelled")) continue;
      if (best == nullptr || rank(work) >= rank(*best)) best = &work;
    }
    if (best == nullptr) continue;
    return Work{&task, &list_at(*best, "result"),
                key == "annotations" ? Origin::labelled : Origin::computed};
  }
  return {};
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::uint8_t byte = 0;
    const bool escape =
        text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    decoded += escape ? static_cast<char>(byte) : text[i];
    i += escape ? 2 : 0;
  }
  return decoded;
}

/// The file that an upload's, a local file's, a bucket's or a web address names.
std::string name_in(std::string_view address) {
  if (address.starts_with("data:")) return {};
  if (const std::size_t local = address.find("?d="); local != std::string_view::npos) {
    return safe_name(percent_decoded(address.substr(local + 3)));
  }
  if (address.starts_with("/data/") || address.starts_with("http")) {
    return safe_name(percent_decoded(address.substr(0, address.find('?'))));
  }
  const std::size_t scheme = address.find("://");
  return safe_name(
      address.substr(scheme == std::string_view::npos ? 0 : address.find('/', scheme + 3) + 1));
}

/// One name for each page. The export does not say which of the data's keys holds the picture.
std::vector<std::string> picture_names(const Json& task) {
  const Json& data = member(task, "data");
  const auto names_in = [](const Json& value) {
    std::vector<std::string> names;
    for (const Json& page : value.is_array() ? value : Json::array({value})) {
      if (page.is_string()) names.push_back(name_in(page.get_ref<const std::string&>()));
    }
    return names;
  };
  const auto shows_pictures = [](const auto& names) {
    return !names.empty() && has_image_extension(names[0]);
  };
  const Json* usual = find_member(data, "image");
  std::vector<std::string> names = usual != nullptr ? names_in(*usual) : std::vector<std::string>();
  if (shows_pictures(names)) return names;
  for (const Json& value : data) {
    if (auto others = names_in(value); shows_pictures(others)) return others;
  }
  if (const std::string upload = text_at(task, "file_upload"); has_image_extension(upload)) {
    return {safe_name(upload)};
  }
  return names.empty() || names[0].empty() ? std::vector{"task-" + text_at(task, "id")} : names;
}

cv::Size stated_size(const Json& result, int page) {
  for (const Json& region : result) {
    if (page > 0 || region.contains("item_index") || !region.contains("original_width")) continue;
    return check_image_size(integer_at(region, "original_width"),
                            integer_at(region, "original_height"));
  }
  return {};
}

void add_images(const Document& document, const Work& work, AnnotationSet& set) {
  for (int page = 0; std::string& name : picture_names(*work.task)) {
    const auto draw = [document, work, page](AnnotatedImage& image) {
      read_regions(*work.result, image, page);
      for (Animal& animal : image.animals) animal.origin = work.origin;
    };
    set.images.push_back(
        {{.name = std::move(name), .size = stated_size(*work.result, page++)}, draw});
  }
}

bool is_track(const Json& region) { return text_at(region, "type") == "videorectangle"; }

double seconds_of(const Json& keyframe, const Json& value) {
  const double frame = number_at(keyframe, "frame");
  const double period = find_member(keyframe, "time") != nullptr
                            ? number_at(keyframe, "time") / frame
                            : number_at(value, "duration") / number_at(value, "framesCount");
  if (frame < 1 || !std::isfinite(period)) throw InputError("Frame {} has no time", frame);
  return seconds_shown(frame, period);
}

void add_keyframes(const Work& work, const FrameSource& frames, AnnotationSet& set) {
  const int last = frames.count() - 1;
  const double end = frames.start_seconds() + frames.seconds(last);
  // A folder has no clock, so its frames are taken to be Label Studio's own.
  const bool timed = frames.file_name(0).empty();
  int highest = 0;
  for (const Json& region : *work.result) highest = std::max(highest, animal_id_in(region));
  std::map<int, std::map<int, AnnotatedAnimal>> by_frame;
  for (const Json& region : *work.result) {
    if (!is_track(region)) continue;
    const Json& value = member(region, "value");
    const int id = animal_id_in(region) != 0 ? animal_id_in(region) : ++highest;
    for (const Json& keyframe : list_at(value, "sequence")) {
      const double seconds = timed ? seconds_of(keyframe, value) : 0;
      if (seconds > end + 1) {
        throw InputError("A box at {:.1f} s is past the video's end, at {:.1f} s", seconds, end);
      }
      const int frame =
          timed ? frame_at(frames, seconds) : to_frame(number_at(keyframe, "frame") - 1);
      by_frame[frame][id] = {
          {.id = id, .origin = work.origin}, label_in(value), {}, box_in(keyframe, frames.size())};
    }
  }
  for (auto& [frame, animals] : by_frame) {
    set.images.push_back({{.frame = frame}, [animals = std::move(animals)](AnnotatedImage& image) {
                            for (const auto& [id, animal] : animals) image.add(animal);
                          }});
  }
}

const Work& choose_video(std::vector<Work>& videos, const ReadOptions& options) {
  if (options.frames == nullptr) {
    throw InputError("Label Studio's video boxes cannot be placed without the video");
  }
  if (videos.size() == 1) return videos[0];
  const std::size_t count = videos.size();
  const NameIndex wanted({safe_name(options.video)});
  std::erase_if(videos, [&](const Work& work) {
    return std::ranges::none_of(member(*work.task, "data"), [&](const Json& value) {
      return value.is_string() && wanted.find(name_in(value.get_ref<const std::string&>()));
    });
  });
  if (videos.size() == 1 && !options.video.empty()) return videos[0];
  throw InputError("It holds {} videos, and no one of them is named {:?}: export only this task",
                   count, options.video);
}

}  // namespace

AnnotationSet read_label_studio(const Document& document, const ReadOptions& options) {
  AnnotationSet set;
  Labels labels;
  std::vector<Work> videos;
  for (const Json& task : document->is_array()
                              ? std::span(document->get_ref<const Json::array_t&>())
                              : std::span(document.get(), 1)) {
    const auto work = work_of(task);
    if (!work) continue;
    for (const Json& region : *work->result) {
      if (const Json* value = find_member(region, "value")) labels.note(label_in(*value));
    }
    std::ranges::any_of(*work->result, is_track) ? videos.push_back(*work)
                                                 : add_images(document, *work, set);
  }
  if (!videos.empty()) {
    set.images.clear();
    const Work& video = choose_video(videos, options);
    add_keyframes(video, *options.frames, set);
  }
  set.labels = labels.names();
  return set;
}

}  // namespace herdmask
