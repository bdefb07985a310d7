#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include "geometry/mask.h"

/// The steps from a mask to polygons: trace, plan links, simplify. Only polygon.cpp needs them.
///
/// Points are whole sixteenths of a pixel. That keeps every test exact, and leaves room between
/// pixel edges and pixel centres for links that are too thin to change which pixels a polygon
/// covers.
namespace herdmask::outline {

inline constexpr int unit = 16;

/// The nearest pixel corner.
inline cv::Point pixel_corner(cv::Point point) {
  return {(point.x + unit / 2) / unit, (point.y + unit / 2) / unit};
}

/// The edge of one piece (clockwise on screen) or of one hole (anticlockwise).
struct Loop {
  std::vector<cv::Point> corners;
  double thickness = 0;  ///< Enclosed area over length, in pixels.
};

/// Loops along pixel edges, from the corner of the mask's box. Pixels that meet at a corner are one
/// piece, and the loops step aside there, so that none touches itself or another.
std::vector<Loop> trace(const Mask& mask);

/// A gap, one unit wide, in the edge that leaves a loop's corner.
struct Port {
  int loop = 0;
  int corner = 0;
  cv::Point at;  ///< The gap's left or upper end.
};

/// Two gaps joined by a passage that is straight or has one right angle.
struct Link {
  Port from;
  Port to;
};

enum class Join { holes, holes_and_pieces };

/// Short links that join the loops without crossing them or each other.
std::vector<Link> plan_links(const std::vector<Loop>& loops, Join join);

/// A stretch of points, both ends included, whose ends have to stay.
struct Chain {
  int first = 0;
  int last = 0;
  double tolerance = 0;
};

/// Which points to keep, so that no chain strays past its tolerance or sweeps over another point.
/// Lines between the points that did not cross before therefore still do not.
std::vector<std::uint8_t> simplify(const std::vector<cv::Point>& points, std::vector<Chain> chains);

}  // namespace herdmask::outline
