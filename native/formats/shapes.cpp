#include "formats/shapes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/error.h"
#include "common/limits.h"

namespace herdmask {
namespace {

constexpr std::int64_t highest_group = 1'000'000'000;

int to_count(double number, std::string_view what) {
  if (number < 0 || number > limits::image_pixels || number != std::floor(number)) {
    throw InputError("{} cannot be {}", what, number);
  }
  return static_cast<int>(number);
}

Ring turned(Ring points, cv::Point2f pivot, double degrees) {
  if (degrees == 0) return points;
  const double angle = degrees * std::numbers::pi / 180;
  for (cv::Point2f& point : points) {
    const auto [x, y] = point - pivot;
    point = to_point(pivot.x + x * std::cos(angle) - y * std::sin(angle),
                     pivot.y + x * std::sin(angle) + y * std::cos(angle));
  }
  return points;
}

}  // namespace

cv::Point2f to_point(double x, double y) {
  if (std::abs(x) + std::abs(y) <= 2 * limits::image_pixels) return cv::Point2d(x, y);
  throw InputError("The point {},{} is far outside any image", x, y);
}

Ring to_points(std::span<const double> numbers) {
  if (numbers.size() % 2 != 0) {
    throw InputError("A shape has {} coordinates, which are not all pairs", numbers.size());
  }
  Ring points;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    points.push_back(to_point(numbers[i], numbers[i + 1]));
  }
  return points;
}

Runs to_run_lengths(std::span<const double> numbers) {
  Runs runs;
  for (const double number : numbers) runs.push_back(to_count(number, "A mask's run length"));
  return runs;
}

int to_frame(double number) { return to_count(number, "A frame's number"); }

float to_score(double number) { return number > 0 ? static_cast<float>(std::min(number, 1.0)) : 0; }

cv::Rect2f box_round(const Ring& points) {
  if (points.empty()) return {};
  const auto [left, right] = std::ranges::minmax(points, {}, &cv::Point2f::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &cv::Point2f::y);
  return {cv::Point2f(left.x, top.y), cv::Point2f(right.x, bottom.y)};
}

Ring turned_box(cv::Rect2f box, cv::Point2f pivot, double degrees) {
  return turned({box.tl(), {box.br().x, box.y}, box.br(), {box.x, box.br().y}}, pivot, degrees);
}

Ring ellipse_ring(cv::Point2f centre, cv::Point2f radii, double degrees) {
  constexpr int corners = 72;
  Ring points;
  for (int i = 0; i < corners; ++i) {
    const double angle = 2 * std::numbers::pi * i / corners;
    points.emplace_back(centre.x + radii.x * std::cos(angle), centre.y + radii.y * std::sin(angle));
  }
  return turned(points, centre, degrees);
}

std::vector<Click> positive_clicks(const Ring& points) {
  std::vector<Click> clicks;
  for (const cv::Point2f point : points) clicks.push_back({point});
  return clicks;
}

Ring positive_points(const AnnotatedAnimal& animal) {
  Ring points;
  for (const Click& click : animal.clicks) {
    if (click.positive) points.push_back(click.at);
  }
  return points;
}

std::vector<Ring> polygons_of(const AnnotatedAnimal& animal) {
  std::vector<Ring> drawn = animal.polygons;
  std::erase_if(drawn, [](const Ring& ring) { return ring.size() < 3; });
  return drawn.empty() ? to_polygons(animal.mask) : drawn;
}

Ring single_ring_of(const AnnotatedAnimal& animal) {
  return animal.polygons.size() == 1 ? animal.polygons[0] : to_single_ring(animal.mask);
}

cv::Rect2f box_of(const AnnotatedAnimal& animal) {
  return animal.mask.empty() ? animal.box.value_or(cv::Rect2f()) : cv::Rect2f(animal.mask.box());
}

cv::Point2d share_of(cv::Point2f point, cv::Size size) {
  return {std::clamp(double{point.x} / size.width, 0.0, 1.0),
          std::clamp(double{point.y} / size.height, 0.0, 1.0)};
}

double rounded(double pixels) { return std::round(pixels * 100) / 100; }

std::string joined(const Ring& points, std::string_view pattern, std::string_view separator) {
  std::string text;
  for (const cv::Point2f point : points) {
    if (!text.empty()) text += separator;
    fmt::format_to(std::back_inserter(text), fmt::runtime(pattern), rounded(point.x),
                   rounded(point.y));
  }
  return text;
}

int Labels::index(const std::string& name) {
  const auto [entry, is_new] = indices_.try_emplace(name, static_cast<int>(names_.size()));
  if (is_new) names_.push_back(name);
  return entry->second;
}

void Labels::note(const std::string& name) {
  if (!name.empty()) index(name);
}

void Identities::note(std::int64_t group, const std::optional<std::string>& label) {
  if (group > highest_group)
    throw LimitError("The id {} is past the limit of {}", group, highest_group);
  if (group >= 0) ids_.try_emplace({group, label});
}

void Identities::settle() {
  if (ids_.empty()) return;
  const int shift = ids_.begin()->first.first == 0 ? 1 : 0;
  std::int64_t highest = ids_.rbegin()->first.first + shift;
  std::int64_t claimed = -1;
  for (auto& [key, id] : ids_) {
    const auto& [group, label] = key;
    id = static_cast<int>(group == claimed ? ++highest : group + shift);
    if (label) claimed = group;
  }
}

int Identities::id(std::int64_t group, const std::optional<std::string>& label) const {
  return group < 0 ? 0 : ids_.at({group, label});
}

}  // namespace herdmask
