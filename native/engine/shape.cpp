#include "engine/shape.h"

#include <algorithm>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "engine/encoding.h"

namespace herdmask {
namespace {

constexpr int border_cells = 3;

LogitMap logits_of(const Mask& mask) {
  if (mask.empty()) return {};
  constexpr float cells_across = 200;
  const int cell = std::max(1, cvRound(side_of(mask.box()) / cells_across));
  const cv::Size cells =
      mask.box().size() / cell + cv::Size(2 * border_cells + 1, 2 * border_cells + 1);
  const cv::Rect pixels(mask.box().tl() - cv::Point(border_cells, border_cells) * cell,
                        cells * cell);
  cv::Mat1f logits;
  resized(mask.crop(pixels), cells).convertTo(logits, CV_32F, 2 * Shape::sure / 255, -Shape::sure);
  return {logits, pixels};
}

/// `shape` without the places where `rival` is surer, once its logits are multiplied by `weight`.
Shape yielded(const Shape& shape, const Shape& rival, float weight) {
  cv::Mat1f other = rival.map.sampled(shape.map.area, shape.map.logits.size());
  other *= weight;
  cv::Mat1f logits = shape.map.logits.clone();
  cv::subtract(logits, other, logits, (other > 0) & (logits > 0));
  return {{logits, shape.map.area}, shape.score, shape.origin};
}

}  // namespace

Shape::Shape(const LogitMap& logits, float score, Origin origin) : score(score), origin(origin) {
  if (logits.logits.empty()) return;
  const cv::Mat inside = logits.logits > 0;
  const cv::Rect cells = cv::boundingRect(inside);
  if (cells.empty()) return;
  const cv::Size2f cell(logits.area.width / inside.cols, logits.area.height / inside.rows);
  const auto in_frame = [&](cv::Rect2f part) {
    return cv::Rect2f(logits.area.x + part.x * cell.width, logits.area.y + part.y * cell.height,
                      part.width * cell.width, part.height * cell.height);
  };
  const cv::Rect wanted(grown(cells, border_cells));
  const cv::Rect held = wanted & cv::Rect({}, inside.size());
  map.area = in_frame(wanted);
  const cv::Point before = held.tl() - wanted.tl();
  const cv::Point after = wanted.br() - held.br();
  cv::copyMakeBorder(logits.logits(held), map.logits, before.y, after.y, before.x, after.x,
                     cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  // The outermost cells are background, so that the map is right however far it is extended.
  cv::rectangle(map.logits, cv::Rect({}, wanted.size()), -2 * sure);
  box = in_frame(cells);
  area = cv::countNonZero(inside) * cell.area();
}

Shape::Shape(const Mask& labelled) : Shape(logits_of(labelled), 1, Origin::labelled) {}

float overlap(const Shape& a, const Shape& b) {
  const cv::Rect2f shared = a.box & b.box;
  if (shared.empty()) return 0;
  const cv::Size grid(96, 96);
  const int both =
      cv::countNonZero(cv::min(a.map.sampled(shared, grid), b.map.sampled(shared, grid)) > 0);
  return std::min({shared.area() * both / grid.area(), a.area, b.area});
}

float iou(const Shape& a, const Shape& b) {
  const float both = overlap(a, b);
  return both > 0 ? both / (a.area + b.area - both) : 0;
}

float containment(const Shape& a, const Shape& b) {
  const float both = overlap(a, b);
  return both > 0 ? both / std::min(a.area, b.area) : 0;
}

Shape without(const Shape& shape, const Shape& other) { return yielded(shape, other, 100); }

void share_out(Shapes& shapes) {
  const Shapes claims = shapes;
  for (auto& [id, shape] : shapes) {
    for (const auto& [other_id, other] : claims) {
      if (other_id != id && shape.origin != Origin::labelled && !(shape.box & other.box).empty()) {
        shape = other.origin == Origin::labelled ? without(shape, other) : yielded(shape, other, 1);
      }
    }
  }
  std::erase_if(shapes, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace herdmask
