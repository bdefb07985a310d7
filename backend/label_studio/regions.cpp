#include "label_studio/regions.h"

#include <nlohmann/json.hpp>

#include "formats/label_studio_regions.h"
#include "geometry/polygon.h"

namespace herdmask::label_studio {
namespace {

Json shape_value(const Mask& mask, std::string_view shape) {
  if (shape == "rectangle") return box_value(mask.box(), mask.image_size());
  if (shape == "brush") return brush_value(mask);
  return polygon_value(to_single_ring(mask), mask.image_size());
}

}  // namespace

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
  const Control* labelling = config.labels_for(output, placement.object);
  if (!labelling) return region;
  const auto label = choose_label(*labelling, placement.labels, data);
  entry["type"] = labelling->type;
  entry["from_name"] = labelling->name;
  entry["value"][labelling->type] = label ? Json::array({*label}) : Json::array();
  region.push_back(std::move(entry));
  return region;
}

}  // namespace herdmask::label_studio
