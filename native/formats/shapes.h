#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/annotations.h"
#include "geometry/runs.h"

// What the formats share in turning their shapes into animals and back.

namespace herdmask {

/// Throws InputError for a position that no image could have.
cv::Point2f to_point(double x, double y);
/// From x, y, x, y and so on. Throws InputError if one is left over.
Ring to_points(std::span<const double> numbers);

/// These throw InputError for a number that is negative, too large or not whole.
Runs to_run_lengths(std::span<const double> numbers);
int to_frame(double number);
/// Brought within 0 to 1.
float to_score(double number);

/// The upright box round some points.
cv::Rect2f box_round(const Ring& points);
/// The corners of `box` after it is turned clockwise about `pivot`.
Ring turned_box(cv::Rect2f box, cv::Point2f pivot, double degrees);
Ring ellipse_ring(cv::Point2f centre, cv::Point2f radii, double degrees);
std::vector<Click> positive_clicks(const Ring& points);
Ring positive_points(const AnnotatedAnimal& animal);

/// The drawn polygons, or else traced ones.
std::vector<Ring> polygons_of(const AnnotatedAnimal& animal);
Ring single_ring_of(const AnnotatedAnimal& animal);
/// The mask's box, or else the box that was drawn.
cv::Rect2f box_of(const AnnotatedAnimal& animal);
/// As shares of the image's width and height, kept within 0 to 1.
cv::Point2d share_of(cv::Point2f point, cv::Size size);
/// To hundredths of a pixel, which prints briefly and keeps polygons from crossing.
double rounded(double pixels);
/// Each point as `pattern` formats its x and y, with `separator` between.
std::string joined(const Ring& points, std::string_view pattern, std::string_view separator);

/// Label names, numbered from 0 in the order first met.
class Labels {
 public:
  int index(const std::string& name);
  /// Adds the name unless it is empty.
  void note(const std::string& name);
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, int> indices_;
};

/// Turns a file's group or track numbers into ids. They stay as they are, except that all go up by
/// one if 0 is among them, and that a second label in a group makes a second animal.
class Identities {
 public:
  /// Negative numbers stand for no group. A shape without a label joins the group's first animal.
  void note(std::int64_t group, const std::optional<std::string>& label = {});
  /// Call it after the last note.
  void settle();
  /// 0 for no group.
  [[nodiscard]] int id(std::int64_t group, const std::optional<std::string>& label = {}) const;
  [[nodiscard]] bool empty() const { return ids_.empty(); }

 private:
  std::map<std::pair<std::int64_t, std::optional<std::string>>, int> ids_;
};

}  // namespace herdmask
