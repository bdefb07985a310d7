#include "formats/plot.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "formats/text.h"

namespace herdmask {
namespace {

constexpr int left = 70;
constexpr int right = 530;
constexpr int top = 45;
constexpr int bottom = 365;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

/// Runs between round numbers, in steps of 1, 2 or 5 times a power of ten.
struct Axis {
  Axis(double least, double most, int from, int to) : from(from), to(to) {
    const double rough = (most > least ? most - least : 1) / 7;
    step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    first = std::floor(least / step);
    steps = std::max(1, static_cast<int>(std::ceil(most / step) - first));
  }

  [[nodiscard]] double tick(int i) const { return (first + i) * step; }
  [[nodiscard]] double place(double value) const {
    return from + (to - from) * (value / step - first) / steps;
  }

  int from;
  int to;
  double step;
  double first;
  int steps;
};

bool finite(cv::Point2d point) { return std::isfinite(point.x + point.y); }

std::string label(double x, double y, std::string_view words, std::string_view style) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, style, xml_escaped(words));
}

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (int i = 0; i <= x.steps; ++i) {
    const double at = x.place(x.tick(i));
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#ddd'/>\n", at, top, bottom);
    svg += label(at, bottom + 18, fmt::format("{:g}", x.tick(i)), "text-anchor='middle'");
  }
  for (int i = 0; i <= y.steps; ++i) {
    const double at = y.place(y.tick(i));
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>\n", left, at, right);
    svg += label(left - 8, at + 4, fmt::format("{:g}", y.tick(i)), "text-anchor='end'");
  }
  return svg;
}

}  // namespace

std::string to_svg(const Plot& plot) {
  cv::Point2d least(INFINITY, INFINITY);
  cv::Point2d most = -least;
  for (const PlotLine& line : plot.lines) {
    for (const cv::Point2d point : line.points) {
      if (!finite(point)) continue;
      least = {std::min(least.x, point.x), std::min(least.y, point.y)};
      most = {std::max(most.x, point.x), std::max(most.y, point.y)};
    }
  }
  if (!finite(least)) least = most = {};
  const Axis x(least.x, most.x, left, right);
  const Axis y(least.y, most.y, bottom, top);

  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='420' viewBox='0 0 700 420' "
      "font-family='sans-serif' font-size='13'>\n<rect width='700' height='420' fill='white'/>\n";
  svg += label(left, top - 18, plot.title, "font-size='16'");
  svg += label((left + right) / 2.0, bottom + 42, plot.x_label, "text-anchor='middle'");
  svg += label(-(top + bottom) / 2.0, 20, plot.y_label,
               "text-anchor='middle' transform='rotate(-90)'");
  svg += grid(x, y);
  for (int i = 0; i < std::ssize(plot.lines); ++i) {
    const char* colour = colours[i % colours.size()];
    svg += fmt::format("<polyline fill='none' stroke='{}' stroke-width='2' points='", colour);
    for (const cv::Point2d point : plot.lines[i].points) {
      if (finite(point)) svg += fmt::format("{:.1f},{:.1f} ", x.place(point.x), y.place(point.y));
    }
    svg += "'/>\n";
    svg +=
        label(right + 14, top + 12 + 20 * i, plot.lines[i].name, fmt::format("fill='{}'", colour));
  }
  return svg + "</svg>\n";
}

}  // namespace herdmask
