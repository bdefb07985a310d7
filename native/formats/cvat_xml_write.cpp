#include <map>

#include <fmt/ranges.h>

#include "formats/text.h"
#include "formats/writers.h"

namespace herdmask {
namespace {

/// An element's name, and its attributes that hold the geometry.
struct Element {
  std::string_view kind;
  std::string geometry;
};

std::string points_attribute(const Ring& points) {
  return fmt::format(R"(points="{}")", joined(points, "{},{}", ";"));
}

Element box_or_points(const AnnotatedAnimal& animal) {
  if (const auto& box = animal.box) {
    return {"box", joined({box->tl()}, R"(xtl="{}" ytl="{}" )", "") +
                       joined({box->br()}, R"(xbr="{}" ybr="{}")", "")};
  }
  return {"points", points_attribute(positive_points(animal))};
}

std::vector<Element> exact_elements(const AnnotatedAnimal& animal) {
  if (animal.mask.empty()) return {box_or_points(animal)};
  if (animal.polygons.empty()) {
    const cv::Rect box = animal.mask.box();
    return {{"mask", fmt::format(R"(rle="{}" left="{}" top="{}" width="{}" height="{}")",
                                 fmt::join(to_runs(animal.mask, box), ", "), box.x, box.y,
                                 box.width, box.height)}};
  }
  std::vector<Element> elements;
  for (const Ring& ring : polygons_of(animal))
    elements.push_back({"polygon", points_attribute(ring)});
  return elements;
}

std::string_view source(bool by_a_person) { return by_a_person ? "manual" : "auto"; }

/// The frame round the images or tracks. CVAT ignores <meta>, but other readers need it.
void save(WriteContext& context, int frames, std::optional<cv::Size> video_size,
          const std::function<void(const Sink&)>& body) {
  std::string meta = fmt::format(
      "      <size>{}</size>\n      <mode>{}</mode>\n      <start_frame>0</start_frame>\n"
      "      <stop_frame>{}</stop_frame>\n      <labels>\n",
      frames, video_size ? "interpolation" : "annotation", std::max(frames - 1, 0));
  for (const std::string& label : context.labels.names()) {
    meta +=
        fmt::format("        <label><name>{}</name><attributes/></label>\n", xml_escaped(label));
  }
  meta += "      </labels>\n";
  if (video_size && !video_size->empty()) {
    meta +=
        fmt::format("      <original_size><width>{}</width><height>{}</height></original_size>\n",
                    video_size->width, video_size->height);
  }
  context.output.save("annotations.xml", [&](const Sink& sink) {
    sink("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<annotations>\n  <version>1.1</version>\n");
    sink("  <meta>\n    <task>\n" + meta + "    </task>\n  </meta>\n");
    body(sink);
    sink("</annotations>\n");
  });
}

class ImagesWriter final : public FormatWriter {
 public:
  using FormatWriter::FormatWriter;

  void add(const AnnotatedImage& image) override {
    frames_ = *image.frame + 1;
    std::string text =
        fmt::format("  <image id=\"{}\" name=\"{}\" width=\"{}\" height=\"{}\">\n", *image.frame,
                    xml_escaped(listed_name(image)), image.size.width, image.size.height);
    for (const AnnotatedAnimal& animal : image.animals) {
      for (const auto& [kind, geometry] : exact_elements(animal)) {
        text += fmt::format(
            "    <{} label=\"{}\" source=\"{}\" occluded=\"0\" z_order=\"0\" group_id=\"{}\" "
            "{}/>\n",
            kind, xml_escaped(animal.label), source(animal.origin == Origin::labelled), animal.id,
            geometry);
      }
    }
    spool_.append(0, text + "  </image>\n");
  }

  void finish() override {
    save(context(), frames_, {}, [&](const Sink& sink) { spool_.copy(0, sink); });
  }

 private:
  Spool spool_{context().output.folder()};
  int frames_ = 0;
};

/// CVAT has no mask tracks, so outlines become polygons.
class TracksWriter final : public FormatWriter {
 public:
  using FormatWriter::FormatWriter;

  void add(const AnnotatedImage& image) override {
    step_ = last_frame_ < 0 ? 1 : *image.frame - last_frame_;
    last_frame_ = *image.frame;
    size_ = image.size;
    auto gone = std::exchange(visible_, {});
    for (const AnnotatedAnimal& animal : image.animals) {
      Element element = animal.mask.empty()
                            ? box_or_points(animal)
                            : Element{"polygon", points_attribute(single_ring_of(animal))};
      // A track has one kind of shape, so an animal that has two gets a track for each.
      const auto [entry, is_new] = tracks_.try_emplace({animal.id, element.kind});
      Track& track = entry->second;
      if (is_new) track = {static_cast<int>(tracks_.size()), animal.label};
      track.by_a_person &= animal.origin == Origin::labelled;
      put(track.section, element, last_frame_, false);
      gone.erase(track.section);
      visible_[track.section] = std::move(element);
    }
    for (const auto& [section, element] : gone) put(section, element, last_frame_, true);
  }

  void finish() override {
    const FrameSource* frames = context().options.frames;
    const int count = frames != nullptr ? frames->count() : last_frame_ + 1;
    // A track that is not closed stays in view to the end of the video.
    if (last_frame_ + step_ < count) {
      for (const auto& [section, element] : visible_)
        put(section, element, last_frame_ + step_, true);
    }
    save(context(), count, size_, [&](const Sink& sink) {
      int spare_id = tracks_.empty() ? 0 : tracks_.rbegin()->first.first;
      int previous = 0;
      for (const auto& [key, track] : tracks_) {
        const int id = key.first == std::exchange(previous, key.first) ? ++spare_id : key.first;
        sink(fmt::format("  <track id=\"{}\" label=\"{}\" source=\"{}\" group_id=\"{}\">\n", id - 1,
                         xml_escaped(track.label), source(track.by_a_person), key.first));
        spool_.copy(track.section, sink);
        sink("  </track>\n");
      }
    });
  }

 private:
  struct Track {
    int section = 0;
    std::string label;
    bool by_a_person = true;
  };

  void put(int section, const Element& element, int frame, bool outside) {
    spool_.append(section, fmt::format("    <{} frame=\"{}\" keyframe=\"1\" outside=\"{:d}\" "
                                       "occluded=\"0\" z_order=\"0\" {}/>\n",
                                       element.kind, frame, outside, element.geometry));
  }

  Spool spool_{context().output.folder()};
  std::map<std::pair<int, std::string_view>, Track> tracks_;
  std::map<int, Element> visible_;  ///< By section.
  cv::Size size_;
  int last_frame_ = -1;
  int step_ = 1;
};

}  // namespace

std::unique_ptr<FormatWriter> cvat_images_writer(WriteContext& context) {
  return std::make_unique<ImagesWriter>(context);
}

std::unique_ptr<FormatWriter> cvat_writer(WriteContext& context) {
  if (!context.options.tracks) return cvat_images_writer(context);
  return std::make_unique<TracksWriter>(context);
}

}  // namespace herdmask
