#include "learn/scenes.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "learn/collage.h"
#include "measure/iou.h"

namespace herdmask::learn {
namespace {

/// A white animal on black, so that the picture itself says where its mask should be.
Scene white_on_black() {
  Scene scene{Image::zeros(240, 320), cv::Mat1b::zeros(240, 320)};
  cv::ellipse(scene.ids, {{130, 100}, {150, 70}, 20}, 7, cv::FILLED);
  scene.image.setTo(cv::Scalar::all(255), scene.ids);
  return scene;
}

double fit(const Scene& scene) {
  cv::Mat1b grey;
  cv::cvtColor(scene.image, grey, cv::COLOR_RGB2GRAY);
  double brightest = 0;
  cv::minMaxLoc(grey, nullptr, &brightest);
  return iou(Mask(grey.size(), grey > brightest / 2), Mask(grey.size(), scene.ids));
}

TEST(Scenes, MasksStayOnTheirAnimalsInEveryView) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const double zoom = random.scale(0.25, 2);
    const View view{
        cv::Size(170 * zoom, 170 * zoom), {130, 100},        zoom, random.between(0, 360),
        random.scale(0.9, 1.1),           random.chance(0.5)};
    EXPECT_GT(fit(look(white_on_black(), view)), 0.93) << seed;

    Scene empty{Image::zeros(200, 200), cv::Mat1b::zeros(200, 200)};
    paste(empty, cut_out(white_on_black(), 7), {1, {20.0 + 8 * seed, 100}, 120, view.degrees},
          random);
    EXPECT_GT(fit(empty), 0.97) << seed;
  }
}

TEST(Scenes, FollowFromTheirSeedAndHoldAnimals) {
  const SceneMaker maker({Photo(white_on_black(), {{7, "sheep"}})});
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    Random again(seed);
    const Scene scene = maker.generated({161, 97}, 20 + 3 * seed, random);
    EXPECT_EQ(scene.image.size(), cv::Size(161, 97));
    EXPECT_FALSE(subjects_of(scene.ids).empty());
    EXPECT_EQ(cv::norm(scene.image, maker.generated({161, 97}, 20 + 3 * seed, again).image), 0);
  }
}

TEST(Scenes, NeedAnAnimal) {
  EXPECT_THROW(SceneMaker({Photo({Image::zeros(9, 9), cv::Mat1b::zeros(9, 9)}, {})}), InputError);
}

}  // namespace
}  // namespace herdmask::learn
