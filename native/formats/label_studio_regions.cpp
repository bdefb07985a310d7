#include "formats/label_studio_regions.h"

#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "formats/brush_rle.h"
#include "formats/shapes.h"
#include "formats/text.h"
#include "geometry/id_map.h"
#include "geometry/image_limit.h"
#include "media/image.h"

namespace herdmask {
namespace {

constexpr std::string_view id_prefix = "animal-";

/// Five decimals are finer than a hundredth of a pixel in any image.
double brief(double percent) { return std::round(percent * 1e5) / 1e5; }

cv::Point2d to_percent(cv::Point2f point, cv::Size size) {
  const cv::Point2d share = share_of(point, size);
  return {brief(100 * share.x), brief(100 * share.y)};
}

cv::Point2f point_in(const Json& value, const char* x, const char* y, cv::Size size) {
  return to_point(number_at(value, x) * size.width / 100, number_at(value, y) * size.height / 100);
}

double rotation_in(const Json& value) {
  return find_member(value, "rotation") != nullptr ? number_at(value, "rotation") : 0;
}

Ring polygon_in(const Json& value, cv::Size size) {
  std::vector<double> numbers = as_numbers(member(value, "points"), "points");
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] *= (i % 2 == 0 ? size.width : size.height) / 100.0;
  }
  return to_points(numbers);
}

Mask brush_in(const Json& value, cv::Size size) {
  std::vector<std::uint8_t> bytes;
  for (const double number : as_numbers(member(value, "rle"), "rle")) {
    if (number < 0 || number > 255) throw InputError("\"rle\" holds {}, which is no byte", number);
    bytes.push_back(static_cast<std::uint8_t>(number));
  }
  return from_brush_rle(bytes, size);
}

/// Opaque is inside, whatever the colour.
Mask bitmask_in(const Json& value, AnnotatedImage& image) {
  const std::string address = text_at(value, "imageDataURL");
  const cv::Mat pixels =
      decode_stored_pixels(from_base64(address.substr(address.find(',') + 1), "imageDataURL"));
  image.expect_size(pixels.size());
  cv::Mat alpha;
  cv::extractChannel(pixels, alpha, pixels.channels() - 1);
  return {image.size, cv::Mat1b(alpha > 127)};
}

/// The control's kind without "labels", or nothing if it marks no animal's pixels.
std::string shape_of(const Json& region) {
  std::string type = lower_case(text_at(region, "type"));
  if (type.ends_with("labels")) type.resize(type.size() - std::string_view("labels").size());
  for (const char* known :
       {"polygon", "vector", "brush", "magicwand", "bitmask", "ellipse", "rectangle"}) {
    if (type == known) return type;
  }
  // A point with a parent is a part of that animal's pose.
  return type == "keypoint" && find_member(region, "parentID") == nullptr ? type : "";
}

bool is_negative_click(const Json& region) {
  return shape_of(region) == "keypoint" && !flag_at(region, "is_positive", true);
}

void read_shape(const std::string& shape, const Json& value, AnnotatedImage& image,
                AnnotatedAnimal& animal) {
  const cv::Size size = image.size;
  if (shape == "polygon") {
    animal.polygons = {polygon_in(value, size)};
  } else if (shape == "vector") {
    animal.polygons.emplace_back();
    for (const Json& vertex : list_at(value, "vertices")) {
      animal.polygons[0].push_back(point_in(vertex, "x", "y", size));
    }
  } else if (shape == "ellipse") {
    animal.polygons = {ellipse_ring(point_in(value, "x", "y", size),
                                    point_in(value, "radiusX", "radiusY", size),
                                    rotation_in(value))};
  } else if (shape == "rectangle") {
    animal.box = box_in(value, size);
  } else if (shape == "keypoint") {
    animal.clicks = {{point_in(value, "x", "y", size)}};
  } else {
    animal.mask = shape == "bitmask" ? bitmask_in(value, image) : brush_in(value, size);
  }
}

}  // namespace

Json polygon_value(const Ring& ring, cv::Size image_size) {
  Json points = Json::array();
  for (const cv::Point2f vertex : ring) {
    const auto [x, y] = to_percent(vertex, image_size);
    points.push_back({x, y});
  }
  return {{"points", std::move(points)}, {"closed", true}};
}

Json brush_value(const Mask& mask) { return {{"format", "rle"}, {"rle", to_brush_rle(mask)}}; }

Json box_value(cv::Rect2f box, cv::Size image_size) {
  const auto [x, y] = to_percent(box.tl(), image_size);
  const auto [right, bottom] = to_percent(box.br(), image_size);
  return {{"x", x}, {"y", y}, {"width", right - x}, {"height", bottom - y}, {"rotation", 0}};
}

Json point_value(cv::Point2f point, cv::Size image_size) {
  const auto [x, y] = to_percent(point, image_size);
  return {{"x", x}, {"y", y}, {"width", 0.5}};
}

double seconds_shown(double frame, double period) {
  return std::round((frame - 1) * period * 500) / 500 + 0.002;
}

cv::Rect2f box_in(const Json& value, cv::Size image_size) {
  const cv::Point2f corner = point_in(value, "x", "y", image_size);
  const cv::Rect2f box(corner, corner + point_in(value, "width", "height", image_size));
  return box_round(turned_box(box, corner, rotation_in(value)));
}

std::string label_in(const Json& value) {
  for (const char* key : {"polygonlabels", "brushlabels", "bitmasklabels", "vectorlabels",
                          "ellipselabels", "rectanglelabels", "keypointlabels", "labels"}) {
    if (const Json& labels = list_at(value, key); !labels.empty()) return as_text(labels[0], key);
  }
  return {};
}

std::string region_id(int animal_id) { return fmt::format("{}{}", id_prefix, animal_id); }

int animal_id_in(const Json& region) {
  const std::string id = text_at(region, "id");
  int number = 0;
  if (id.starts_with(id_prefix)) {
    std::from_chars(id.data() + id_prefix.size(), id.data() + id.size(), number);
  }
  return std::max(number, 0);
}

void read_regions(const Json& result, AnnotatedImage& image, int page) {
  // Entries with one id are one region: a separate Labels control adds an entry of its own.
  std::map<std::string, std::string> labels;
  for (const Json& region : as_list(result, "result")) {
    if (text_at(region, "type") != "labels") continue;
    labels[text_at(region, "id")] = label_in(member(region, "value"));
  }
  std::set<std::string> seen;
  std::vector<const Json*> regions;
  std::vector<int> ids;
  for (const Json& region : result) {
    const std::string id = text_at(region, "id");
    const bool paged = find_member(region, "item_index") != nullptr;
    if (shape_of(region).empty() || (paged ? integer_at(region, "item_index") : 0) != page)
      continue;
    if (!id.empty() && !seen.insert(id).second) continue;
    regions.push_back(&region);
    if (!is_negative_click(region)) ids.push_back(animal_id_in(region));
  }
  check_shape_ids(ids);

  std::set<std::string> objects;
  for (const Json* entry : regions) {
    const Json& region = *entry;
    if (objects.insert(text_at(region, "to_name")); objects.size() > 1) {
      throw InputError("The task has regions on two images, {} and {}, and only one can be read",
                       *objects.begin(), *objects.rbegin());
    }
    image.expect_size(find_member(region, "original_width") == nullptr
                          ? cv::Size()
                          : check_image_size(integer_at(region, "original_width"),
                                             integer_at(region, "original_height")));
    const Json& value = member(region, "value");
    AnnotatedAnimal animal{{animal_id_in(region)}, label_in(value)};
    if (animal.label.empty()) animal.label = labels[text_at(region, "id")];
    if (find_member(region, "score") != nullptr)
      animal.score = to_score(number_at(region, "score"));
    read_shape(shape_of(region), value, image, animal);
    if (!is_negative_click(region)) {
      image.add(std::move(animal));
    } else if (!image.animals.empty()) {
      image.animals.back().clicks.push_back({animal.clicks[0].at, false});
    }
  }
}

}  // namespace herdmask
