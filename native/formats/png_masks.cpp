// A PNG of ids for each image, and labels.json, which gives each image's ids their labels.

#include <algorithm>

#include <nlohmann/json.hpp>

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

/// Whether a grey picture shows one animal in white, perhaps with soft edges or GrabCut's grey
/// void, and not ids with white for void.
bool is_silhouette(const IdPicture& picture) {
  if (picture.kind != IdPicture::Kind::grey) return false;
  const int white = cv::countNonZero(picture.ids == picture.white);
  if (2 * white <= cv::countNonZero(picture.ids)) return false;
  std::vector<bool> used(picture.white + 1);
  for (const std::uint16_t value : picture.ids) used[value] = true;
  used[0] = used[128] = used[picture.white] = false;
  const auto shades = std::count(used.begin(), used.end(), true);
  return shades == 0 || (shades > 8 && std::count(used.begin() + 128, used.end(), true) > 0);
}

void draw_mask(AnnotatedImage& image, const fs::path& file,
               const std::optional<LabelsById>& labels) {
  const IdPicture picture = decode_id_png(read_file(file));
  image.expect_size(picture.ids.size());
  if (!labels && is_silhouette(picture)) {
    const cv::Mat1b grey = picture.ids == 128;
    const bool soft = cv::hasNonZero((picture.ids > 0) & (picture.ids < picture.white) & ~grey);
    if (!soft) image.ignored = Mask(image.size, grey);
    return image.add({{1, Mask(image.size, cv::Mat1b(picture.ids > picture.white / 2 + 1))}});
  }
  for (Animal& animal : split_ids(picture.ids, 1)) {
    if (animal.id == picture.white) {
      image.ignored = animal.mask;
      continue;
    }
    const std::string key = std::to_string(animal.id);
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
  using FormatWriter::FormatWriter;

  void add(const AnnotatedImage& image) override {
    cv::Mat1b ids = paint_ids({image.animals.begin(), image.animals.end()}, image.size);
    if (const Mask& ignored = image.ignored; !ignored.empty()) {
      ids(ignored.box()).setTo(void_id, ignored.pixels());
    }
    context().output.save(file_stem(image) + ".png", encode_id_png(ids));

    Json labels;
    for (const AnnotatedAnimal& animal : image.animals) {
      if (!animal.label.empty()) labels[std::to_string(animal.id)] = animal.label;
    }
    if (labels.empty()) return;
    labels_.append(0, json_string(file_stem(image)) + ": " + to_text(labels), ",\n");
  }

  void finish() override {
    if (labels_.empty() || context().output.single()) return;
    context().output.save("labels.json", [&](const Sink& sink) {
      sink("{");
      labels_.copy(0, sink);
      sink("}\n");
    });
  }

 private:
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
