// A PNG of ids for each image, and labels.json, which gives each image's ids their labels.

#include <map>

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "common/error_context.h"
#include "common/files.h"
#include "formats/names.h"
#include "formats/readers.h"
#include "formats/writers.h"
#include "geometry/id_map.h"
#include "media/id_png.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

constexpr int void_id = 255;
using LabelsById = std::map<std::string, std::string>;

/// What white means in a grey picture that no labels.json explains.
enum class White {
  void_pixels,  ///< The other values are small ids.
  one_animal,   ///< The other values are spread out to be seen, as in 85, 170 and 255.
  only_animal,  ///< The other values, if any, are its soft edge or GrabCut's band of void.
};

White meaning_of_white(const IdPicture& picture) {
  if (picture.kind != IdPicture::Kind::grey || !cv::hasNonZero(picture.ids == picture.white)) {
    return White::void_pixels;
  }
  const cv::Mat1b shaded = (picture.ids > 0) & (picture.ids < picture.white);
  if (!cv::hasNonZero(shaded)) return White::only_animal;
  double darkest = 0;
  double lightest = 0;
  cv::minMaxIdx(picture.ids, &darkest, &lightest, nullptr, nullptr, shaded);
  cv::Mat1w change;
  cv::morphologyEx(picture.ids, change, cv::MORPH_GRADIENT, cv::Mat1b::ones(7, 7));
  const bool thin = 10 * cv::countNonZero(shaded & (change == 0)) < cv::countNonZero(shaded);
  if (thin && 2 * lightest >= picture.white) return White::only_animal;
  return 16 * darkest > picture.white ? White::one_animal : White::void_pixels;
}

void draw_mask(AnnotatedImage& image, const fs::path& file,
               const std::optional<LabelsById>& labels) {
  const IdPicture picture = decode_id_png(read_file(file));
  image.expect_size(picture.ids.size());
  const White white = labels ? White::void_pixels : meaning_of_white(picture);
  if (white == White::only_animal) {
    const cv::Mat1b band = picture.ids == 128;
    const bool soft = cv::hasNonZero((picture.ids > 0) & (picture.ids < picture.white) & ~band);
    if (!soft) image.ignored = Mask(image.size, band);
    const int inside = picture.white / 2 + (soft ? 1 : 2);
    return image.add({{1, Mask(image.size, cv::Mat1b(picture.ids >= inside))}});
  }
  for (Animal& animal : split_ids(picture.ids, 1)) {
    const std::string key = std::to_string(animal.id);
    if (animal.id == picture.white && white == White::void_pixels) {
      image.ignored = animal.mask;
      continue;
    }
    // White gets a low id that is free, as 255 could not be written to a PNG again.
    if (animal.id == picture.white) animal.id = 1;
    if (picture.kind == IdPicture::Kind::colour) animal.id = 0;
    image.add({animal, labels && labels->contains(key) ? labels->at(key) : ""});
  }
}

/// In the masks' folder, or beside it if that is called masks.
Json read_labels(const fs::path& folder) {
  const bool beside = folder.filename() == "masks" && !fs::exists(folder / "labels.json");
  const fs::path file = (beside ? folder.parent_path() : folder) / "labels.json";
  if (!fs::exists(file)) return {};
  return with_context("labels.json", [&] { return parse_json(read_file(file)); });
}

class PngWriter final : public FormatWriter {
 public:
  explicit PngWriter(WriteContext& context) : FormatWriter(context) {
    if (context.output.single()) return;
    const Json labels = read_labels(context.output.folder());
    for (const auto& [stem, entry] : labels.items()) earlier_[stem] = to_text(entry);
  }

  void add(const AnnotatedImage& image) override {
    cv::Mat1b ids = paint_ids({image.animals.begin(), image.animals.end()}, image.size);
    if (const Mask& ignored = image.ignored; !ignored.empty()) {
      ids(ignored.box()).setTo(void_id, ignored.pixels());
    }
    if (!context().output.save(file_stem(image) + ".png", encode_id_png(ids))) return;
    changed_ |= earlier_.erase(file_stem(image)) > 0;

    Json labels;
    for (const AnnotatedAnimal& animal : image.animals) {
      if (!animal.label.empty()) labels[std::to_string(animal.id)] = animal.label;
    }
    if (labels.empty()) return;
    list(file_stem(image), to_text(labels));
  }

  void finish() override {
    if (!changed_ || context().output.single()) return;
    for (const auto& [stem, entry] : earlier_) list(stem, entry);
    context().output.save("labels.json", [&](const Sink& sink) {
      sink("{");
      labels_.copy(0, sink);
      sink("}\n");
    });
  }

 private:
  void list(const std::string& stem, const std::string& entry) {
    labels_.append(0, json_string(stem) + ": " + entry, ",\n");
    changed_ = true;
  }

  /// The labels of the masks that were in the folder before, and still are.
  std::map<std::string, std::string> earlier_;
  bool changed_ = false;
  Spool labels_{context().output.folder()};
};

}  // namespace

AnnotationSet read_png_masks(const Paths& files, const fs::path& folder) {
  const Json all_labels = read_labels(folder);
  Labels names;
  AnnotationSet set;
  for (const fs::path& file : files) {
    const std::string name = file.lexically_relative(folder);
    std::optional<LabelsById> labels;
    if (const Json* entry = find_member(all_labels, without_extension(name))) {
      labels.emplace();
      for (const auto& [id, label] : entry->items()) {
        names.note((*labels)[id] = as_text(label, "a label in labels.json"));
      }
    }
    set.images.push_back(
        {{name}, [file, labels](AnnotatedImage& image) { draw_mask(image, file, labels); }, file});
  }
  set.labels = names.names();
  return set;
}

std::unique_ptr<FormatWriter> png_writer(WriteContext& context) {
  return std::make_unique<PngWriter>(context);
}

}  // namespace herdmask
