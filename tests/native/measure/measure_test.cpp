#include <set>

#include <gmock/gmock.h>

#include "measure/clicker.h"
#include "measure/iou.h"
#include "measure/stability.h"
#include "measure/track_scores.h"
#include "random_mask.h"

namespace herdmask {
namespace {

/// A random mask in an image of one fixed size.
Mask any_mask(unsigned seed) { return {{30, 24}, random_mask(seed, 36).full()}; }

/// The protocol word for word, by brute force over the whole image.
std::optional<Click> protocol_click(const Mask& truth, const Mask& predicted, const Mask& ignored,
                                    const std::vector<Click>& earlier) {
  const cv::Size size = truth.image_size();
  std::optional<Click> best;
  int deepest = 0;
  for (const bool positive : {false, true}) {
    const auto wrong = [&](cv::Point p) {
      return truth.contains(p) == positive && predicted.contains(p) != positive &&
             !ignored.contains(p);
    };
    for (int i = 0; i < size.area(); ++i) {
      const cv::Point pixel(i % size.width, i / size.width);
      const auto same = [&](const Click& click) { return click.pixel(size) == pixel; };
      if (!wrong(pixel) || std::ranges::any_of(earlier, same)) continue;
      int depth = INT_MAX;
      for (cv::Point p(-1, -1); p.y <= size.height; ++p.y) {
        for (p.x = -1; p.x <= size.width; ++p.x) {
          if (!wrong(p)) depth = std::min(depth, (p - pixel).dot(p - pixel));
        }
      }
      if (depth <= deepest) continue;
      deepest = depth;
      best = Click{cv::Point2f(pixel) + cv::Point2f(0.5F, 0.5F), positive};
    }
  }
  return best;
}

TEST(Clicker, FollowsTheProtocolExactly) {
  for (unsigned seed = 0; seed < 180; seed += 3) {
    const Mask truth = any_mask(seed);
    const Mask predicted = any_mask(seed + 1);
    const Mask ignored = seed % 2 == 0 ? any_mask(seed + 2) : Mask();
    Clicker clicker(truth, ignored);
    std::vector<Click> clicks;
    while (clicks.size() < 3) {
      const auto click = clicker.next(predicted, clicks);
      ASSERT_EQ(click, protocol_click(truth, predicted, ignored, clicks)) << seed;
      if (!click) break;
      clicks.push_back(*click);
    }
  }
}

TEST(Clicker, OffCentreClicksVaryButStayInTheWorstError) {
  const cv::Size size(200, 100);
  cv::Mat1b pixels = box_mask(size, {10, 10, 80, 80}).full();
  pixels(cv::Rect(120, 10, 60, 60)) = 255;
  std::set<float> seen;
  for (int seed = 0; seed < 30; ++seed) {
    const auto click =
        Clicker({size, pixels}, {}, ClickMode::off_centre, seed).next(Mask(size), {});
    EXPECT_TRUE(click->positive && cv::Rect2f(19, 19, 62, 62).contains(click->at));
    seen.insert(click->at.x);
  }
  EXPECT_GT(seen.size(), 15U);
}

TEST(Clicker, RandomClicksKeepThePapersMargins) {
  const Mask truth = box_mask({400, 400}, {150, 150, 100, 100});
  cv::RNG random(1);
  std::vector<Click> clicks;
  for (int i = 0; i < 16; ++i) {
    const bool positive = i % 2 == 0;
    const Click click = *random_click(truth, {}, positive, clicks, {20, 10, 40, 80, 25}, random);
    const cv::Point2f from_centre = click.at - cv::Point2f(200, 200);
    const cv::Point2f out(std::abs(from_centre.x) - 49.5F, std::abs(from_centre.y) - 49.5F);
    const float away = std::hypot(std::max(out.x, 0.0F), std::max(out.y, 0.0F));
    EXPECT_TRUE(positive ? std::max(out.x, out.y) <= -20 : away > 40 && away < 80) << i;
    for (const Click& earlier : clicks) {
      EXPECT_GT(cv::norm(earlier.at - click.at), positive ? 10 : 25);
    }
    clicks.push_back(click);
  }
  const Mask speck = box_mask({9, 9}, {4, 4, 1, 1});
  EXPECT_EQ(Clicker(speck, {}, ClickMode::random).next(Mask({9, 9}), {}), Click({4.5F, 4.5F}));
}

TEST(Iou, LeavesVoidOutOfBothTerms) {
  EXPECT_DOUBLE_EQ(iou(drawn_mask({"###."}), drawn_mask({".###"})), 0.5);
  EXPECT_DOUBLE_EQ(iou(drawn_mask({"###."}), drawn_mask({".###"}), drawn_mask({"##.."})), 0.5);
  EXPECT_DOUBLE_EQ(iou(drawn_mask({"###."}), drawn_mask({".###"}), drawn_mask({"#..#"})), 1);
  EXPECT_DOUBLE_EQ(iou(Mask(), Mask()), 1);
}

TEST(BoundaryF, ForgivesEightPixelsAtDavisSizeAndIgnoresTheImageBorder) {
  const cv::Size size(854, 480);
  const auto half = [&](int width) { return box_mask(size, {0, 0, width, 480}); };
  EXPECT_EQ(boundary_f(half(400), half(408)), 1);
  EXPECT_EQ(boundary_f(half(400), half(409)), 0);
  EXPECT_EQ(boundary_f(half(400), Mask()), 0);
  EXPECT_EQ(boundary_f(half(854), Mask()), 1);
}

TEST(Instability, IgnoresMovingButNotChangingShape) {
  const auto oval = [](cv::Point centre, cv::Size axes) {
    cv::Mat1b pixels = cv::Mat1b::zeros(300, 300);
    cv::ellipse(pixels, centre, axes, 0, 0, 360, 255, cv::FILLED);
    return Mask(pixels.size(), pixels);
  };
  const Mask first = oval({100, 100}, {80, 40});
  EXPECT_EQ(instability(first, oval({150, 180}, {80, 40})), 0);
  EXPECT_GT(instability(first, oval({100, 100}, {50, 70})),
            4 * *instability(first, oval({100, 100}, {82, 41})));
  EXPECT_EQ(instability(first, Mask()), std::nullopt);
}

TEST(Statistics, QuartersIncludeBothEdges) {
  const Statistics scores = Statistics::of(std::vector{1.0, 0.9, 0.8, 0.5, 0.4, 0.3, 0.1});
  EXPECT_DOUBLE_EQ(scores.recall, 3 / 7.0);
  EXPECT_DOUBLE_EQ(scores.decay, 0.9 - 0.2);
}

TEST(TrackScorer, CountsASwapOnceForEachAnimalAndALossNotAtAll) {
  const Mask left = box_mask({60, 30}, {5, 5, 20, 20});
  const Mask right = box_mask({60, 30}, {35, 5, 20, 20});
  const std::vector<Animal> truth{{1, left}, {2, right}};
  const std::vector<Animal> swapped{{1, right}, {2, left}, {7, Mask()}};
  TrackScorer scorer;
  for (const auto& predicted : {truth, {}, swapped, swapped}) scorer.add(truth, predicted);
  const auto scores = scorer.scores();
  ASSERT_EQ(scores.size(), 2U);
  const TrackScore mean = mean_score(std::vector{scores.at(1), scores.at(2)});
  EXPECT_EQ(mean.identity_switches, 2);
  EXPECT_DOUBLE_EQ(mean.j_and_f(), 0.25);
  EXPECT_EQ(mean.t, 0);
}

}  // namespace
}  // namespace herdmask
