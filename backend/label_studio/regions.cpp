#include "label_studio/regions.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "formats/brush_rle.h"
#include "geometry/polygon.h"

namespace herdmask::label_studio {
namespace {

double percent(double pixels, int whole) { return std::clamp(100 * pixels / whole, 0.0, 100.0); }

Json shape_value(const Mask& mask, std::string_view shape) {
  if (shape == "rectangle") return box_value(mask);
  if (shape == "brush") return {{"format", "rle"}, {"rle", to_brush_rle(mask)}};
  const auto [width, height] = mask.image_size();
  Json points = Json::array();
  for (const cv::Point2f& vertex : to_single_ring(mask)) {
    points.push_back({percent(vertex.x, width), percent(vertex.y, height)});
  }
  return {{"points", std::move(points)}, {"closed", true}};
}

}  // namespace

Json box_value(const Mask& mask) {
  const auto [width, height] = mask.image_size();
  const cv::Rect box = mask.box();
  const double x = percent(box.x, width);
  const double y = percent(box.y, height);
  return {{"x", x},
          {"y", y},
          {"width", percent(box.br().x, width) - x},
          {"height", percent(box.br().y, height) - y},
          {"rotation", 0}};
}

Json to_region(const Segmentation& animal, const Control& output, const Placement& placement,
               const Config& config, const http::JsonView& data) {
  if (animal.mask.empty()) return Json::array();
  Json entry = {{"id", placement.id},
                {"type", output.type},
                {"from_name", output.name},
                {"to_name", placement.object},
                {"score", animal.score},
                {"original_width", animal.mask.image_size().width},
                {"original_height", animal.mask.image_size().height},
                {"image_rotation", 0},
                {"value", shape_value(animal.mask, output.shape())}};
  if (placement.page) entry["item_index"] = *placement.page;

  Json region = Json::array();
  if (!output.has_labels()) region.push_back(entry);
  const Control* labelling =
      output.has_labels() ? &output : config.first_control_of("labels", placement.object);
  if (!labelling) return region;
  const auto label = choose_label(*labelling, placement.labels, data);
  entry["type"] = labelling->type;
  entry["from_name"] = labelling->name;
  entry["value"][labelling->type] = label ? Json::array({*label}) : Json::array();
  region.push_back(std::move(entry));
  return region;
}

}  // namespace herdmask::label_studio
