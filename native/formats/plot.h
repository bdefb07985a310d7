#pragma once

#include <string>
#include <vector>

#include <opencv2/core/types.hpp>

namespace herdmask {

struct PlotLine {
  std::string name;
  std::vector<cv::Point2d> points;  ///< Those that are not finite are left out.
};

struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<PlotLine> lines;
};

/// A line chart whose axes fit the points.
std::string to_svg(const Plot& plot);

}  // namespace herdmask
