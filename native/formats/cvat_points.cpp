#include "formats/cvat_points.h"

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "formats/cvat_rle.h"
#include "formats/shapes.h"

namespace herdmask {

Json to_cvat_points(const Mask& mask, std::string_view type) {
  if (type == "mask") return to_cvat_rle(mask);
  if (type != "polygon" && type != "rectangle")
    throw InputError("The type must be mask, polygon or rectangle, not {:?}", type);
  const cv::Rect box = mask.box();
  Json points = Json::array();
  for (const auto& [x, y] : type == "polygon" ? to_single_ring(mask) : Ring{box.tl(), box.br()}) {
    points.push_back(rounded(x));
    points.push_back(rounded(y));
  }
  return points;
}

}  // namespace herdmask
