#include "engine/turns.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "learn/random.h"
#include "measure/iou.h"

namespace herdmask {
namespace {

const cv::Size image_size(400, 300);

/// Signed distances from a circle, which interpolation keeps almost exact.
LogitMap disc(cv::Point2f centre, float radius, cv::Rect2f area, cv::Size cells) {
  LogitMap map{cv::Mat1f(cells), area};
  map.logits.forEach([&](float& logit, const int* place) {
    const cv::Point2f at(area.x + (place[1] + 0.5F) * area.width / cells.width,
                         area.y + (place[0] + 0.5F) * area.height / cells.height);
    logit = radius - cv::norm(at - centre);
  });
  return map;
}

TEST(Turns, AWindowIsASquareRoundTheAnimalAndInsideTheImageIfItFits) {
  for (int seed = 0; seed < 200; ++seed) {
    learn::Random random(seed);
    const auto corner = [&] { return cv::Point(random.below(401), random.below(301)); };
    const cv::Rect animal(corner(), corner());
    if (animal.empty()) continue;
    const cv::Rect window = window_round(animal, image_size);
    EXPECT_EQ(window.width, window.height);
    EXPECT_EQ(window & animal, animal);
    EXPECT_EQ((window & cv::Rect({}, image_size)).height, std::min(window.height, 300));
  }
}

TEST(Turns, PictureAndLogitsLandOnTheSameCellsOfAWindow) {
  const LogitMap whole = disc({150, 120}, 40, {0, 0, 400, 300}, {130, 75});
  const Mask mask = whole.mask(image_size);
  cv::Mat1b reduced;
  cv::resize(mask.full(), reduced, {200, 150}, 0, 0, cv::INTER_AREA);
  for (const cv::Rect window : {cv::Rect(101, 63, 105, 105), cv::Rect(0, -50, 400, 400)}) {
    const LogitMap moved = resampled(whole, window, {192, 192});
    EXPECT_GT(agreement(moved, disc({150, 120}, 40, window, {192, 192})), 0.99);
    for (const cv::Mat1b& picture : {mask.full(), reduced}) {
      const cv::Mat1f seen = part_of(picture, image_size, window, {192, 192});
      EXPECT_GT(agreement(moved, {seen - 127, window}), 0.98);
    }
  }
}

TEST(Turns, DepthIsTheDistanceToTheRightSideOfTheOutline) {
  const LogitMap map = disc({150, 120}, 40, {100, 70, 100, 100}, {200, 200});
  EXPECT_EQ(depth_of({{150, 100}, true}, map), 0);
  EXPECT_EQ(depth_of({{10, 10}, false}, map), 0);
  EXPECT_NEAR(depth_of({{150, 100}, false}, map), 20, 0.5);
  EXPECT_NEAR(depth_of({{190, 160}, true}, map), std::hypot(40, 40) - 40, 0.5);
  EXPECT_NEAR(depth_of({{150, 250}, true}, map), 90, 0.5);
}

TEST(Turns, ASettledOutlineObeysItsClicksAndLosesItsSpecks) {
  const cv::Rect window(100, 70, 100, 100);
  LogitMap raw = disc({150, 120}, 40, window, {192, 192});
  const Mask clean = raw.mask(image_size);
  raw.logits(cv::Rect(3, 3, 4, 4)) = 5;
  const std::vector<Click> clicks{{{195.5, 165.5}, true}, {{150.5, 120.5}, false}};
  const Mask mask = settled(as_tensor(raw.logits), window, clicks).mask(image_size);
  EXPECT_TRUE(mask.contains({195, 165}));
  EXPECT_FALSE(mask.contains({150, 120}));
  EXPECT_FALSE(mask.contains({102, 72}));
  EXPECT_GT(iou(mask, clean), 0.99);
}

}  // namespace
}  // namespace herdmask
