#include "geometry/occlusion.h"

#include <algorithm>

#include "geometry/polygon.h"

namespace herdmask {
namespace {

bool in_pieces(const Mask& mask) {
  // Tracing goes round the edge, where labelling would visit every pixel.
  const std::vector<Ring> pieces = to_polygons(mask);
  double whole = 0;
  for (const Ring& piece : pieces) whole += area(piece);
  return area(pieces.front()) < 0.95 * whole;
}

}  // namespace

bool OcclusionJudge::occluded(const Mask& mask) {
  if (mask.empty()) return false;
  // The usual area sinks slowly, so that an animal that turns or walks away is soon usual again.
  usual_area_ = std::max<double>(mask.area(), 0.98 * usual_area_);
  const cv::Rect inner(cv::Point(1, 1), mask.image_size() - cv::Size(2, 2));
  const bool whole_in_view = (mask.box() & inner) == mask.box();
  return in_pieces(mask) || (whole_in_view && mask.area() < 0.6 * usual_area_);
}

}  // namespace herdmask
