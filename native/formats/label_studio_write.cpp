#include <cmath>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/label_studio_regions.h"
#include "formats/writers.h"

namespace herdmask {
namespace {

/// Imported as annotations if a person made them all, and else as predictions to review.
std::string opening(const Json& data, bool by_a_person) {
  return fmt::format(
      R"({{"data":{},{}"result":[)", to_text(data),
      by_a_person ? R"("annotations":[{)" : R"("predictions":[{"model_version":"herdmask",)");
}
constexpr std::string_view closing = "]}]}";

bool made_by_a_person(const Animal& animal) { return animal.origin == Origin::labelled; }

class ImagesWriter final : public FormatWriter {
 public:
  ImagesWriter(WriteContext& context, bool brushes) : FormatWriter(context), brushes_(brushes) {}

  void add(const AnnotatedImage& image) override {
    std::string regions;
    for (const AnnotatedAnimal& animal : image.animals) {
      int part = 0;
      const auto put = [&](const char* control, const char* type, Json value, Json region = {}) {
        value[type] = {animal.label};
        region.merge_patch(
            {{"id", region_id(animal.id) + (part > 0 ? fmt::format("-{}", part) : "")},
             {"type", type},
             {"from_name", control},
             {"to_name", "image"},
             {"original_width", image.size.width},
             {"original_height", image.size.height},
             {"image_rotation", 0},
             {"score", std::round(animal.score * 1e4) / 1e4}});
        region["value"] = std::move(value);
        regions += (regions.empty() ? "" : ",\n") + to_text(region);
        ++part;
      };
      if (!animal.mask.empty()) {
        brushes_
            ? put("outline", "brushlabels", brush_value(animal.mask))
            : put("outline", "polygonlabels", polygon_value(single_ring_of(animal), image.size));
        continue;
      }
      if (animal.box) put("box", "rectanglelabels", box_value(*animal.box, image.size));
      for (const Click& click : animal.clicks) {
        put("click", "keypointlabels", point_value(click.at, image.size),
            {{"is_positive", click.positive}});
      }
    }
    const bool by_a_person =
        !regions.empty() && std::ranges::all_of(image.animals, made_by_a_person);
    spool_.append(
        0, opening({{"image", listed_name(image)}}, by_a_person) + regions.append(closing), ",\n");
  }

  void finish() override {
    context().output.save("tasks.json", [&](const Sink& sink) {
      sink("[");
      spool_.copy(0, sink);
      sink("]\n");
    });
  }

 private:
  bool brushes_;
  Spool spool_{context().output.folder()};
};

/// Label Studio has only boxes on video.
class VideoWriter final : public FormatWriter {
 public:
  explicit VideoWriter(WriteContext& context)
      : FormatWriter(context), frames_(*context.options.frames) {
    const int last = frames_.count() - 1;
    const double span = frames_.seconds(last);
    // Label Studio would take a rate below 1 for a period.
    if (span > 0) rate_ = std::max(std::round(1000 * last / span) / 1000, 1.0);
  }

  void add(const AnnotatedImage& image) override {
    // The first of Label Studio's frames to show this picture. At a varying rate there may be none.
    const double start = frames_.start_seconds() + frames_.seconds(*image.frame);
    const int frame = std::max(cvCeil((start - 0.001) * rate_), 0) + 1;
    auto gone = std::exchange(visible_, {});
    for (const AnnotatedAnimal& animal : image.animals) {
      if (box_of(animal).empty()) continue;
      labels_.try_emplace(animal.id, animal.label);
      by_a_person_ &= made_by_a_person(animal);
      if (auto before = gone.extract(animal.id); before && before.mapped()["frame"] != frame) {
        put(animal.id, before.mapped(), true);
      }
      Json& keyframe = visible_[animal.id] = box_value(box_of(animal), image.size);
      keyframe["frame"] = frame;
      keyframe["time"] = frame / rate_;
    }
    for (auto& [id, keyframe] : gone) put(id, keyframe, false);
  }

  void finish() override {
    for (auto& [id, keyframe] : visible_) put(id, keyframe, false);
    const double duration =
        frames_.start_seconds() + frames_.seconds(frames_.count() - 1) + 1 / rate_;
    context().output.save("tasks.json", [&](const Sink& sink) {
      sink("[" + opening({{"video", context().options.video}, {"fps", rate_}},
                         by_a_person_ && !labels_.empty()));
      for (const auto& [id, label] : labels_) {
        sink(fmt::format(
            R"({}{{"id":"{}","type":"videorectangle","from_name":"track","to_name":"video",)"
            R"("value":{{"labels":[{}],"framesCount":{},"duration":{},"sequence":[)",
            id == labels_.begin()->first ? "" : ",\n", region_id(id), json_string(label),
            cvRound(duration * rate_), duration));
        spool_.copy(id, sink);
        sink("]}}");
      }
      sink(fmt::format("{}]\n", closing));
    });
  }

 private:
  /// `goes_on` governs the span after the keyframe, so each is held until the next frame is known.
  void put(int id, Json& keyframe, bool goes_on) {
    keyframe["enabled"] = goes_on;
    spool_.append(id, to_text(keyframe), ",\n");
  }

  const FrameSource& frames_;
  double rate_ = 24;
  bool by_a_person_ = true;
  std::map<int, std::string> labels_;
  std::map<int, Json> visible_;
  Spool spool_{context().output.folder()};
};

}  // namespace

std::unique_ptr<FormatWriter> label_studio_writer(WriteContext& context) {
  const FrameSource* frames = context.options.frames;
  if (frames != nullptr && frames->file_name(0).empty())
    return std::make_unique<VideoWriter>(context);
  return std::make_unique<ImagesWriter>(context, false);
}

std::unique_ptr<FormatWriter> label_studio_brush_writer(WriteContext& context) {
  return std::make_unique<ImagesWriter>(context, true);
}

}  // namespace herdmask
