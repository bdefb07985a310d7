#include <fmt/ranges.h>

#include "formats/coco_rle.h"
#include "formats/json.h"
#include "formats/writers.h"

namespace herdmask {
namespace {

enum Section { images, annotations };

class CocoWriter final : public FormatWriter {
 public:
  CocoWriter(WriteContext& context, bool as_polygons)
      : FormatWriter(context), as_polygons_(as_polygons) {}

  void add(const AnnotatedImage& image) override {
    const bool tracks = context().options.tracks;
    const int image_id = *image.frame + 1;
    spool_.append(images,
                  fmt::format(R"({{"id":{},"file_name":{},"width":{},"height":{}{}}})", image_id,
                              json_string(listed_name(image)), image.size.width, image.size.height,
                              tracks ? fmt::format(R"(,"frame_index":{})", *image.frame) : ""),
                  ",\n");
    for (const AnnotatedAnimal& animal : image.animals) {
      const cv::Rect2f box = box_of(animal);
      const std::string text = fmt::format(
          R"({{"id":{},"image_id":{},"category_id":{},"{}":{},"iscrowd":0,"score":{:.4g},)"
          R"("area":{},"bbox":[{}],"segmentation":{}}})",
          ++annotation_id_, image_id, context().labels.index(animal.label) + 1,
          tracks ? "track_id" : "animal_id", animal.id, animal.score,
          animal.mask.empty() ? rounded(box.area()) : static_cast<double>(animal.mask.area()),
          joined({box.tl(), cv::Point2f(box.size())}, "{},{}", ","), segmentation(animal));
      spool_.append(annotations, text, ",\n");
    }
  }

  void finish() override {
    std::vector<std::string> categories;
    for (const std::string& label : context().labels.names()) {
      categories.push_back(fmt::format(R"({{"id":{},"name":{},"supercategory":""}})",
                                       categories.size() + 1, json_string(label)));
    }
    context().output.save("annotations/instances_default.json", [&](const Sink& sink) {
      sink(R"({"info":{"description":"Written by herdmask"},"licenses":[],)");
      sink(fmt::format("\n\"categories\":[{}],\n\"images\":[\n", fmt::join(categories, ",")));
      spool_.copy(images, sink);
      sink("],\n\"annotations\":[\n");
      spool_.copy(annotations, sink);
      sink("]}\n");
    });
  }

 private:
  [[nodiscard]] std::string segmentation(const AnnotatedAnimal& animal) const {
    if (animal.mask.empty()) return "[]";
    if (!as_polygons_ && animal.polygons.empty()) {
      const cv::Size size = animal.mask.image_size();
      return fmt::format(R"({{"size":[{},{}],"counts":{}}})", size.height, size.width,
                         json_string(to_coco_string(animal.mask)));
    }
    std::vector<std::string> rings;
    for (const Ring& ring : polygons_of(animal)) rings.push_back(joined(ring, "{},{}", ","));
    return fmt::format("[[{}]]", fmt::join(rings, "],["));
  }

  bool as_polygons_;
  Spool spool_{context().output.folder()};
  std::int64_t annotation_id_ = 0;
};

}  // namespace

std::unique_ptr<FormatWriter> coco_writer(WriteContext& context) {
  return std::make_unique<CocoWriter>(context, false);
}

std::unique_ptr<FormatWriter> coco_polygons_writer(WriteContext& context) {
  return std::make_unique<CocoWriter>(context, true);
}

}  // namespace herdmask
