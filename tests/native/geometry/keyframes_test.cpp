#include "geometry/keyframes.h"

#include <random>

#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "geometry/occlusion.h"

namespace herdmask {
namespace {

const cv::Size pen(400, 300);

cv::Mat1b oval(cv::Point2f centre, float degrees = 0, cv::Size2f size = {120, 60}) {
  cv::Mat1b pixels(pen, uchar{0});
  cv::ellipse(pixels, cv::RotatedRect(centre, size, degrees), 255, cv::FILLED);
  return pixels;
}

std::vector<int> frames_of(const KeyframePicker& picker) {
  std::vector<int> frames;
  for (const Keyframe& keyframe : picker.keyframes()) frames.push_back(keyframe.frame);
  return frames;
}

TEST(Keyframes, InterpolationStaysCloseOnAWanderingAnimal) {
  std::mt19937 random(1);
  std::normal_distribution<float> nudge(0, 0.3);
  cv::Point2f centre(200, 150);
  cv::Point2f speed;
  std::vector<Mask> masks;
  KeyframePicker picker;
  for (int frame = 0; frame < 100; ++frame) {
    speed = 0.9F * speed + cv::Point2f(nudge(random), nudge(random));
    picker.add_polygon(frame, masks.emplace_back(pen, oval(centre += speed, frame)));
  }
  picker.cut();

  const auto& kept = picker.keyframes();
  EXPECT_LT(kept.size(), 25);
  EXPECT_EQ(kept.front().frame, 0);
  EXPECT_EQ(kept.back().frame, 99);
  for (std::size_t i = 1; i < kept.size(); ++i) {
    const auto& [start, from] = kept[i - 1];
    for (int frame = start; frame <= kept[i].frame; ++frame) {
      const double share = 1.0 * (frame - start) / (kept[i].frame - start);
      const Mask drawn = fill(interpolate(from, kept[i].outline, share), pen);
      const double shared = overlap(drawn, masks[frame]);
      EXPECT_GE(shared / (drawn.area() + masks[frame].area() - shared), 0.95) << frame;
    }
  }
}

TEST(Keyframes, BoxesKeepTheirTurnsAndCuts) {
  KeyframePicker picker;
  for (int frame = 0; frame <= 20; ++frame) {
    if (frame == 4) continue;  // A deleted frame still takes its share of the way.
    picker.add_box(frame, cv::Rect2f(10 * std::abs(frame - 10), 0, 50, 50));
    if (frame == 13) picker.keep_last();
    if (frame == 16) picker.cut();
  }
  picker.cut();
  EXPECT_THAT(frames_of(picker), testing::ElementsAre(0, 10, 13, 16, 17, 20));
}

TEST(Occlusion, IsARailOrASuddenShrinkButNotTheEdgeOfThePicture) {
  OcclusionJudge judge;
  cv::Mat1b railed = oval({200, 150});
  EXPECT_FALSE(judge.occluded(Mask(pen, railed)));
  railed.colRange(195, 205) = 0;
  EXPECT_TRUE(judge.occluded(Mask(pen, railed)));
  EXPECT_FALSE(judge.occluded(Mask(pen, oval({-10, 150}))));
  const Mask small(pen, oval({200, 150}, 0, {60, 50}));
  EXPECT_TRUE(judge.occluded(small));
  for (int i = 0; i < 30; ++i) judge.occluded(small);
  EXPECT_FALSE(judge.occluded(small));
}

}  // namespace
}  // namespace herdmask
