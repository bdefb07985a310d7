#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>
#include <opencv2/geometry.hpp>
#include <rapidcheck/gtest.h>

#include "common/error.h"
#include "geometry/polygon.h"
#include "geometry/prompt.h"
#include "geometry/runs.h"
#include "random_mask.h"

namespace herdmask {
namespace {

using testing::ElementsAre;

unsigned any_seed() { return *rc::gen::resize(100, rc::gen::arbitrary<unsigned>()); }

double distance(cv::Point2d point, cv::Point2d from, cv::Point2d to) {
  const cv::Point2d step = to - from;
  return cv::norm(point - from -
                  step * std::clamp((point - from).dot(step) / step.dot(step), 0.0, 1.0));
}

/// No two edges cross, and no vertex comes near enough to another edge for rounding to matter.
bool stay_apart(const std::vector<Ring>& rings) {
  std::vector<std::pair<cv::Point2d, cv::Point2d>> edges;
  for (const Ring& ring : rings) {
    if (ring.size() < 3) return false;
    for (std::size_t i = 0; i < ring.size(); ++i) {
      edges.emplace_back(ring[i], ring[(i + 1) % ring.size()]);
    }
  }
  for (const auto& edge : edges) {
    const auto [a, b] = edge;
    int ends_here = 0;
    for (const auto& [c, d] : edges) {
      if (c == a || c == b) {
        ++ends_here;
      } else if (distance(c, a, b) < 0.03) {
        return false;
      }
      if ((b - a).cross(c - a) * (b - a).cross(d - a) < 0 &&
          (d - c).cross(a - c) * (d - c).cross(b - c) < 0) {
        return false;
      }
    }
    if (ends_here != 2) return false;
  }
  return true;
}

RC_GTEST_PROP(Polygons, WithNoToleranceFillBackExactly, ()) {
  const Mask mask = random_mask(any_seed());
  RC_ASSERT(fill(to_polygons(mask, 0), mask.image_size()) == mask);
  RC_ASSERT(fill(to_single_ring(mask, 0), mask.image_size()) == mask);
}

RC_GTEST_PROP(Polygons, NeverCrossOrTouch, ()) {
  const Mask mask = random_mask(any_seed(), *rc::gen::element(12, 48, 90));
  const float tolerance = *rc::gen::element(0.0F, 0.6F, 1.0F, 5.0F);
  RC_PRE(!mask.empty());
  RC_ASSERT(stay_apart(to_polygons(mask, tolerance)));
  RC_ASSERT(stay_apart({to_single_ring(mask, tolerance)}));
}

RC_GTEST_PROP(Polygons, KeepEveryPieceAndStayWithinTheTolerance, ()) {
  const Mask mask = random_mask(any_seed(), 160);
  const cv::Size size = mask.image_size();
  cv::Mat1i labels;
  const int pieces = cv::connectedComponents(mask.full(), labels) - 1;
  const std::vector<Ring> rings = to_polygons(mask);
  RC_ASSERT(std::ssize(rings) == pieces);
  RC_ASSERT(std::ranges::is_sorted(rings, std::greater{}, area));

  const cv::Mat1b filled = fill(to_single_ring(mask), size).full();
  std::vector<int> kept(pieces + 1);
  for (int i = 0; i < size.area(); ++i) kept[labels(i)] += filled(i);
  RC_ASSERT(std::count(kept.begin() + 1, kept.end(), 0) == 0);
  cv::Mat1b core;
  cv::Mat1b halo;
  cv::erode(mask.full(), core, {}, {-1, -1}, 1, cv::BORDER_CONSTANT, 0);
  cv::dilate(mask.full(), halo, {});
  RC_ASSERT(cv::countNonZero(core & ~filled) + cv::countNonZero(filled & ~halo) == 0);
}

TEST(Polygons, ABoxIsItsFourCorners) {
  using P = cv::Point2f;
  EXPECT_THAT(to_single_ring(box_mask({40, 30}, {10, 20, 30, 10})),
              ElementsAre(P(10, 20), P(40, 20), P(40, 30), P(10, 30)));
  EXPECT_TRUE(to_polygons(Mask({4, 4})).empty());
}

TEST(Polygons, ADiscNeedsFewVertices) {
  cv::Mat1b pixels = cv::Mat1b::zeros(300, 300);
  cv::circle(pixels, {150, 150}, 120, 255, cv::FILLED);
  const Mask disc(pixels.size(), pixels);
  const std::vector<Ring> rings = to_polygons(disc);
  EXPECT_LT(rings.at(0).size(), 130U);
  EXPECT_GT(overlap(fill(rings, pixels.size()), disc), 0.99 * disc.area());
}

TEST(Polygons, ABridgeCrossesARailTheShortWay) {
  cv::Mat1b pixels(200, 200, 255);
  cv::line(pixels, {90, -5}, {110, 205}, 0, 4);
  for (const cv::Mat1b& view : {pixels, cv::Mat1b(pixels.t())}) {
    const Mask mask(view.size(), view);
    double pieces = 0;
    for (const Ring& ring : to_polygons(mask, 0)) pieces += cv::arcLength(ring, true);
    EXPECT_NEAR(cv::arcLength(to_single_ring(mask, 0), true), pieces, 12);
  }
}

TEST(Fill, CutsOffWhatLiesOutsideAndRefusesNonNumbers) {
  const std::vector<Ring> huge{{{-1e30F, -1e30F}, {2, -1e30F}, {2, 1e30F}, {-1e30F, 1e30F}}};
  EXPECT_EQ(fill(huge, {5, 4}), box_mask({5, 4}, {0, 0, 2, 4}));
  EXPECT_THROW(fill(std::vector<Ring>{{{0, 0}, {NAN, 1}, {3, 3}}}, {5, 4}), InputError);
}

RC_GTEST_PROP(Runs, ReadBackInEitherDirectionAndRegion, ()) {
  const Mask mask = random_mask(any_seed());
  const Scan scan = *rc::gen::arbitrary<bool>() ? Scan::rows : Scan::columns;
  const cv::Rect image({}, mask.image_size());
  const cv::Rect region = *rc::gen::arbitrary<bool>() || mask.empty() ? image : mask.box();
  const Runs runs = to_runs(mask, region, scan);
  RC_ASSERT(std::count(runs.begin() + 1, runs.end(), 0U) == 0);
  RC_ASSERT(from_runs(runs, region, mask.image_size(), scan) == mask);
}

TEST(Runs, GoOnAcrossLinesAndMustCoverTheRegion) {
  const Mask mask = drawn_mask({".##", "#.."});
  EXPECT_THAT(to_runs(mask, {0, 0, 3, 2}), ElementsAre(1, 3, 2));
  EXPECT_THAT(to_runs(mask, {0, 0, 3, 2}, Scan::columns), ElementsAre(1, 2, 1, 1, 1));
  EXPECT_THROW(from_runs(Runs{1, 3}, {0, 0, 3, 2}, {3, 2}), InputError);
  EXPECT_THROW(from_runs(Runs{0, 4'000'000'000}, {0, 0, 80'000, 50'000}, {3, 2}), LimitError);
}

RC_GTEST_PROP(Coordinates, AClickLandsOnThePixelThatASquareRoundItFills, ()) {
  const cv::Size size(*rc::gen::inRange(1, 9000), *rc::gen::inRange(1, 9000));
  const cv::Point pixel(*rc::gen::inRange(0, size.width), *rc::gen::inRange(0, size.height));
  const Ring square = to_single_ring(box_mask(size, {pixel, cv::Size(1, 1)}));
  RC_ASSERT(square.front() == cv::Point2f(pixel));
  RC_ASSERT(Click{(square[0] + square[2]) / 2}.pixel(size) == pixel);
  RC_ASSERT(fill(square, size).contains(pixel));
}

}  // namespace
}  // namespace herdmask
