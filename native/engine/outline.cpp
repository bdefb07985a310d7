#include "engine/outline.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "geometry/depth.h"

namespace herdmask {
namespace {

/// As shares of the animal's area.
constexpr double largest_speck = 0.01;
constexpr double largest_pinhole = 0.002;

/// A sample between two cells.
struct Blend {
  int first;
  int second;
  float share;
};

/// `count` samples over `extent` from `start`, along an axis of `length` cut into `cells`.
std::vector<Blend> blends(float start, float extent, int count, float length, int cells) {
  std::vector<Blend> all(count);
  for (int i = 0; i < count; ++i) {
    const float centre = start + (i + 0.5F) * extent / count;
    const float place = std::clamp(centre / length * cells - 0.5F, 0.0F, cells - 1.0F);
    const int first = static_cast<int>(place);
    all[i] = {first, std::min(first + 1, cells - 1), place - first};
  }
  return all;
}

}  // namespace

cv::Rect2f LogitMap::box() const {
  const cv::Rect cells = cv::boundingRect(logits > 0);
  const float across = area.width / logits.cols;
  const float down = area.height / logits.rows;
  return {area.x + cells.x * across, area.y + cells.y * down, cells.width * across,
          cells.height * down};
}

cv::Point LogitMap::cell(cv::Point2f in_image) const {
  return {
      std::clamp(cvFloor((in_image.x - area.x) / area.width * logits.cols), 0, logits.cols - 1),
      std::clamp(cvFloor((in_image.y - area.y) / area.height * logits.rows), 0, logits.rows - 1)};
}

cv::Point2f LogitMap::deepest_point() const { return herdmask::deepest_point(logits > 0, area); }

cv::Mat1f LogitMap::sampled(cv::Rect2f part, cv::Size size) const {
  const std::vector<Blend> columns =
      blends(part.x - area.x, part.width, size.width, area.width, logits.cols);
  const std::vector<Blend> lines =
      blends(part.y - area.y, part.height, size.height, area.height, logits.rows);
  // Across first, on the few lines of cells, and then down, which vectorises.
  const int top = lines.front().first;
  cv::Mat1f widened(lines.back().second - top + 1, size.width);
  for (int y = 0; y < widened.rows; ++y) {
    std::ranges::transform(columns, widened[y], [line = logits[top + y]](const Blend& blend) {
      return line[blend.first] + blend.share * (line[blend.second] - line[blend.first]);
    });
  }
  cv::Mat1f values(size);
  for (int y = 0; const Blend blend : lines) {
    const float* above = widened[blend.first - top];
    const float* below = widened[blend.second - top];
    float* out = values[y++];
#pragma omp simd
    for (int x = 0; x < size.width; ++x) out[x] = above[x] + blend.share * (below[x] - above[x]);
  }
  return values;
}

Mask LogitMap::mask(cv::Size image_size) const {
  const cv::Rect2f inside = box();
  if (inside.empty()) return Mask(image_size);
  // Interpolation can carry the outline up to half a cell further.
  const cv::Point2f reach(area.width / logits.cols / 2, area.height / logits.rows / 2);
  const cv::Rect2f grown = cv::Rect2f(inside.tl() - reach, inside.br() + reach) & area;
  const cv::Rect pixels =
      cv::Rect(cv::Point(grown.tl()), cv::Point(grown.br())) & cv::Rect({}, image_size);
  if (pixels.empty()) return Mask(image_size);
  cv::Mat1b bitmap(pixels.size());
  constexpr int band = 128;  // Lines at a time, so that floats stay in the cache.
  for (int y = 0; y < pixels.height; y += band) {
    const cv::Rect part(0, y, pixels.width, std::min(band, pixels.height - y));
    cv::compare(sampled(part + pixels.tl(), part.size()), 0, bitmap(part), cv::CMP_GT);
  }
  return {image_size, bitmap, pixels.tl()};
}

void LogitMap::tidy(std::span<const Click> clicks) {
  const cv::Rect cells = cv::boundingRect(logits > 0);
  if (cells.empty()) return;
  cv::Mat1f part = logits(cells);
  const int animal_area = cv::countNonZero(part > 0);
  for (const bool inside : {true, false}) {
    cv::Mat1i pieces;
    std::vector<int> areas(
        cv::connectedComponents(inside ? part > 0 : part <= 0, pieces, inside ? 8 : 4));
    for (const int piece : pieces) ++areas[piece];
    const auto spare = [&](int piece) { areas[piece] = animal_area; };
    spare(0);
    if (inside) spare(std::max_element(areas.begin() + 1, areas.end()) - areas.begin());
    for (const Click& click : clicks) {
      if (cells.contains(cell(click.at))) spare(pieces(cell(click.at) - cells.tl()));
    }
    // Background that reaches the box's edge is no hole.
    for (int y = 0; !inside && y < part.rows; ++y) {
      const int step = y == 0 || y == part.rows - 1 ? 1 : std::max(part.cols - 1, 1);
      for (int x = 0; x < part.cols; x += step) spare(pieces(y, x));
    }
    const double least = animal_area * (inside ? largest_speck : largest_pinhole);
    for (int y = 0; y < part.rows; ++y) {
      for (int x = 0; x < part.cols; ++x) {
        if (areas[pieces(y, x)] < least) part(y, x) = inside ? -1 : 1;
      }
    }
  }
}

Mask obeying(const Mask& mask, std::span<const Click> clicks) {
  const cv::Size size = mask.image_size();
  const auto disobeyed = [&](const Click& click) {
    return mask.contains(click.pixel(size)) != click.positive;
  };
  if (std::ranges::none_of(clicks, disobeyed)) return mask;

  const int radius = std::max(2, cvRound(0.03 * std::sqrt(mask.area())));
  cv::Rect region = mask.box();
  for (const Click& click : clicks) {
    region |= cv::Rect(click.pixel(size) - cv::Point(radius, radius),
                       cv::Size(2 * radius + 1, 2 * radius + 1));
  }
  cv::Mat1b bitmap = mask.crop(region);
  for (const Click& click : clicks) {
    if (disobeyed(click))
      cv::circle(bitmap, click.pixel(size) - region.tl(), radius, click.positive ? 255 : 0,
                 cv::FILLED);
  }
  // A dot may have covered a neighbouring click.
  for (const Click& click : clicks)
    bitmap(click.pixel(size) - region.tl()) = click.positive ? 255 : 0;
  return {size, bitmap, region.tl()};
}

}  // namespace herdmask
