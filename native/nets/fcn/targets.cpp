#include "nets/fcn/targets.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <ATen/ops/zeros.h>
#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "geometry/depth.h"
#include "nets/fcn/head.h"
#include "nets/fcn/octagon.h"

namespace herdmask::fcn {
namespace {

constexpr int cells = token_pixels / id_pixels;  ///< Along a token's side.
constexpr int ignored_id = 255;
/// Half a token: less cannot be told from a speck, and is neither taught nor denied.
constexpr int least_cells = cells * cells / 2;
/// A token belongs to an animal that covers this share of it.
constexpr float owned_share = 0.45F;

enum Plane { core, core_weight, reach, reach_weight = reach + 8, label, planes };

cv::Mat1f plane_of(const Tensor& maps, int plane) {
  return {static_cast<int>(maps.size(2)), static_cast<int>(maps.size(3)),
          maps[0][plane].data_ptr<float>()};
}

cv::Mat1f averaged(const cv::Mat& map, int factor, double scale = 1) {
  cv::Mat1f values;
  map.convertTo(values, CV_32F, scale);
  cv::resize(values, values, map.size() / factor, 0, 0, cv::INTER_AREA);
  return values;
}

/// Highest where a cell is both deep inside the animal and near its centre of mass, so that a long
/// or bent animal has one peak, and that peak lies on it.
cv::Mat1f centrality(const cv::Mat1b& animal) {
  cv::Mat1b padded;
  cv::copyMakeBorder(animal, padded, 1, 1, 1, 1, cv::BORDER_CONSTANT | cv::BORDER_ISOLATED, 0);
  cv::Mat1f depth = distance_to_zero(padded)(cv::Rect({1, 1}, animal.size()));
  const cv::Moments mass = cv::moments(animal, true);
  const cv::Matx22d spread(mass.mu20, mass.mu11, mass.mu11, mass.mu02);
  const cv::Matx22d tightness = (spread * (1 / mass.m00) + cv::Matx22d::eye()).inv();
  for (int y = 0; y < depth.rows; ++y) {
    for (int x = 0; x < depth.cols; ++x) {
      if (depth(y, x) == 0) continue;
      const cv::Vec2d away(x - mass.m10 / mass.m00, y - mass.m01 / mass.m00);
      depth(y, x) *= std::exp(-0.35 * away.dot(tightness * away));
    }
  }
  return depth;
}

Octagon extent_of(const cv::Mat1b& animal, cv::Point corner) {
  std::vector<cv::Point> inside;
  cv::findNonZero(animal, inside);
  const auto at = [&](cv::Point cell) {
    return Octagon::of((cv::Point2f(cell + corner) + cv::Point2f(0.5F, 0.5F)) / cells);
  };
  Octagon extent = at(inside.front());
  for (const cv::Point cell : inside) extent.include(at(cell));
  for (float& side : extent.sides) side += 0.5F / cells;
  return extent;
}

void teach_animal(std::array<cv::Mat1f, planes>& out, const cv::Mat1b& animal, cv::Rect tokens,
                  int its_class) {
  const cv::Mat1f share = averaged(animal, cells, 1 / 255.0);
  const cv::Mat1f middle = averaged(centrality(animal), cells);
  double peak = 0;
  cv::minMaxLoc(middle, nullptr, &peak);
  const cv::Mat1b owned = (share >= owned_share) | (middle >= peak);
  // Large animals count for more than small ones, but far less than by their area.
  const double count = cv::countNonZero(owned);
  const float weight = std::clamp(std::sqrt(24 / count), 0.25, 2.0);
  const Octagon extent = extent_of(animal, tokens.tl() * cells);
  for (int y = 0; y < tokens.height; ++y) {
    for (int x = 0; x < tokens.width; ++x) {
      if (owned(y, x) == 0) continue;
      const cv::Point token = tokens.tl() + cv::Point(x, y);
      const float central = middle(y, x) / peak;
      out[core](token) = central;
      out[core_weight](token) = weight;
      const Octagon here = Octagon::of(cv::Point2f(token) + cv::Point2f(0.5F, 0.5F));
      for (int side = 0; side < 8; ++side)
        out[reach + side](token) = std::max(0.1F, extent.sides[side] - here.sides[side]);
      out[reach_weight](token) = (0.3F + central) * share(y, x) * std::pow(count, -0.75);
      out[label](token) = its_class;
    }
  }
}

}  // namespace

Targets Targets::of(const cv::Mat1b& ids, std::span<const int> classes,
                    std::int64_t foreground_stride) {
  std::array<cv::Rect, ignored_id + 1> boxes{};
  for (int y = 0; y < ids.rows; ++y) {
    for (int x = 0; x < ids.cols; ++x) boxes[ids(y, x)] |= cv::Rect(x / cells, y / cells, 1, 1);
  }
  const int factor = foreground_stride / id_pixels;
  Targets targets{at::zeros({1, 2, ids.rows / factor, ids.cols / factor}),
                  at::zeros({1, planes, ids.rows / cells, ids.cols / cells})};
  const cv::Mat1b counted = ids != ignored_id;
  const cv::Mat1f counted_share = averaged(counted, factor, 1 / 255.0);
  cv::divide(averaged((ids > 0) & counted, factor, 1 / 255.0), counted_share + 1e-6,
             plane_of(targets.foreground, 0));
  counted_share.copyTo(plane_of(targets.foreground, 1));

  std::array<cv::Mat1f, planes> out;
  for (int plane = 0; plane < planes; ++plane) out[plane] = plane_of(targets.tokens, plane);
  out[core_weight].setTo(1, averaged(counted, cells, 1 / 255.0) > 0.7);
  for (int id = 1; id < ignored_id; ++id) {
    const cv::Rect box = boxes[id];
    if (box.empty()) continue;
    const cv::Mat1b animal = ids(cv::Rect(box.tl() * cells, box.size() * cells)) == id;
    if (cv::countNonZero(animal) >= least_cells) {
      teach_animal(out, animal, box, classes.empty() ? 0 : classes[id - 1]);
    } else {
      out[core_weight](box).setTo(0, out[reach_weight](box) == 0);
    }
  }
  return targets;
}

}  // namespace herdmask::fcn
