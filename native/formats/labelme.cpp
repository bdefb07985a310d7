#include "formats/labelme.h"

#include <algorithm>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "common/error_context.h"
#include "common/files.h"
#include "formats/names.h"
#include "formats/readers.h"
#include "formats/text.h"
#include "formats/writers.h"
#include "geometry/id_map.h"
#include "geometry/image_limit.h"
#include "media/id_png.h"

namespace herdmask {
namespace labelme {

std::int64_t group_of(const Json& shape) {
  return text_at(shape, "group_id").empty() ? -1 : integer_at(shape, "group_id");
}

std::string kind_of(const Json& shape) { return lower_case(trimmed(text_at(shape, "shape_type"))); }

bool is_points(const Json& shape) { return kind_of(shape).starts_with("point"); }

void draw_shape(const Json& shape, int id, AnnotatedImage& image) {
  const std::string kind = kind_of(shape);
  const std::string label = text_at(shape, "label");
  const Ring points = to_points(as_numbers(member(shape, "points"), "points"));
  if (kind.starts_with("line")) return;
  if (points.size() < 2 && (kind == "rectangle" || kind == "circle" || kind == "mask")) {
    throw InputError("A {} needs two points, but has {}", kind, points.size());
  }
  AnnotatedAnimal animal{{id}, label};
  if (is_points(shape)) {
    animal.clicks = positive_clicks(points);
  } else if (kind == "rectangle" || kind == "oriented_rectangle") {
    animal.box = box_round(points);
  } else if (kind == "circle") {
    const auto radius = static_cast<float>(cv::norm(points[1] - points[0]));
    animal.polygons = {ellipse_ring(points[0], {radius, radius}, 0)};
  } else if (kind == "mask") {
    const cv::Mat1b pixels = decode_id_png(from_base64(text_at(shape, "mask"), "mask")).ids > 0;
    animal.mask = Mask(image.size, pixels, {cvFloor(points[0].x), cvFloor(points[0].y)});
  } else if (kind == "polygon" || kind.empty()) {
    animal.polygons = {points};
  } else {
    throw InputError("{:?} is not a kind of Labelme shape", kind);
  }
  image.add(std::move(animal));
}

int as_id(const Json& value, std::string_view what) {
  const std::int64_t id = as_integer(value, what);
  if (id < 1 || id > highest_id)
    throw InputError("{} is no id: they go from 1 to {}", id, highest_id);
  return static_cast<int>(id);
}

std::vector<int> absent_groups(const Json& document) {
  const Json* ours = find_member(document, own_key);
  if (ours == nullptr) return {};
  if (const std::int64_t format = integer_at(*ours, "format"); format > own_format) {
    throw InputError(
        "It was saved in format {}, but this herdmask reads up to {}. Upgrade herdmask", format,
        own_format);
  }
  std::vector<int> groups;
  for (const Json& group : list_at(*ours, "absent")) groups.push_back(as_id(group, "absent"));
  return groups;
}

}  // namespace labelme

namespace {

namespace fs = std::filesystem;
using labelme::group_of;

/// Points in a group are parts of its animal, whatever their label.
std::optional<std::string> label_in_group(const Json& shape) {
  return labelme::is_points(shape) ? std::nullopt : std::optional(text_at(shape, "label"));
}

ImageInfo read_info(const Json& document, const fs::path& file, const fs::path& folder) {
  std::string stated = text_at(document, "imagePath");
  std::ranges::replace(stated, '\\', '/');
  const fs::path name = stated.empty() ? file.stem() : fs::path(safe_name(stated)).filename();
  ImageInfo info{file.lexically_relative(folder).parent_path() / name};
  if (find_member(document, "imageWidth") != nullptr) {
    info.size =
        check_image_size(integer_at(document, "imageWidth"), integer_at(document, "imageHeight"));
  } else if (const std::string data = text_at(document, "imageData"); !data.empty()) {
    info.size = decode_image_size(from_base64(data, "imageData"));
  }
  std::error_code ignored;
  if (const fs::path picture = file.parent_path() / stated;
      has_image_extension(picture) && fs::is_regular_file(picture, ignored)) {
    info.file = picture;
  }
  return info;
}

class LabelmeWriter final : public FormatWriter {
 public:
  using FormatWriter::FormatWriter;

  void add(const AnnotatedImage& image) override {
    std::vector<std::string> shapes;
    for (const AnnotatedAnimal& animal : image.animals) {
      const auto put = [&](std::string_view kind, const Ring& points) {
        shapes.push_back(fmt::format(
            R"({{"label":{},"group_id":{},"shape_type":"{}","flags":{{}},"points":[{}]}})",
            json_string(animal.label), animal.id, kind, joined(points, "[{},{}]", ",")));
      };
      if (!animal.mask.empty()) {
        for (const Ring& ring : polygons_of(animal)) put("polygon", ring);
        continue;
      }
      if (animal.box) put("rectangle", {animal.box->tl(), animal.box->br()});
      for (const cv::Point2f point : positive_points(animal)) put("point", {point});
    }
    const std::string name = file_stem(image) + ".json";
    context().output.save(
        name, fmt::format(R"({{"version":"5.0.0","flags":{{}},"shapes":[{}],"imagePath":{},)"
                          R"("imageData":null,"imageHeight":{},"imageWidth":{}}})"
                          "\n",
                          fmt::join(shapes, ",\n"), json_string(picture_path(image, name)),
                          image.size.height, image.size.width));
  }

 private:
  /// Labelme looks for the picture from the folder of its file.
  [[nodiscard]] std::string picture_path(const ImageInfo& image, const std::string& name) const {
    const Output& output = context().output;
    if (!image.file.empty()) {
      const fs::path folder = (output.folder() / (output.single() ? "" : name)).parent_path();
      return fs::absolute(image.file)
          .lexically_normal()
          .lexically_relative(fs::absolute(folder).lexically_normal());
    }
    return image.name.empty() ? file_stem(image) + ".jpg"
                              : fs::path(image.name).filename().string();
  }
};

}  // namespace

AnnotationSet read_labelme(const Paths& files, const fs::path& folder) {
  const auto groups = std::make_shared<Identities>();
  Labels labels;
  AnnotationSet set;
  const auto read_one = [&](const fs::path& file) {
    Json document = parse_json(read_file(file));
    for (const Json& shape : as_list(member(document, "shapes"), "shapes")) {
      labels.note(text_at(shape, "label"));
      groups->note(group_of(shape), label_in_group(shape));
    }
    const std::vector<int> absent = labelme::absent_groups(document);
    for (const int group : absent) groups->note(group);
    const Document shapes = std::make_shared<const Json>(std::move(document["shapes"]));
    const auto draw = [shapes, groups, absent](AnnotatedImage& image) {
      std::vector<int> ids;
      for (const Json& shape : *shapes)
        ids.push_back(groups->id(group_of(shape), label_in_group(shape)));
      check_shape_ids(ids);
      for (auto id = ids.begin(); const Json& shape : *shapes)
        labelme::draw_shape(shape, *id++, image);
      for (const int group : absent) image.add({{groups->id(group), {}, 1, Origin::absent}});
    };
    set.images.push_back({read_info(document, file, folder), draw, file});
  };
  for (const fs::path& file : files) {
    const std::string name = file.lexically_relative(folder);
    files.size() == 1 ? read_one(file) : with_context(name, [&] { read_one(file); });
  }
  groups->settle();
  set.labels = labels.names();
  return set;
}

std::unique_ptr<FormatWriter> labelme_writer(WriteContext& context) {
  return std::make_unique<LabelmeWriter>(context);
}

}  // namespace herdmask
