#include "geometry/stroke.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

namespace herdmask {
namespace {

TEST(Stroke, ClicksKeepToItsMiddleAndOffItsEnds) {
  cv::Mat1b pixels(100, 300, uchar{0});
  cv::line(pixels, {0, 50}, {299, 50}, 255, 9);
  const auto clicks = clicks_along(Mask(pixels.size(), pixels));
  ASSERT_EQ(clicks.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_LT(cv::norm(clicks[i].at - cv::Point2f(50 + 100 * i, 50.5)), 5);
    EXPECT_TRUE(clicks[i].positive);
  }
}

TEST(Stroke, EveryDabAndCurveGetsClicksOnItself) {
  cv::Mat1b pixels(200, 200, uchar{0});
  cv::circle(pixels, {100, 100}, 60, 255, 5);
  cv::circle(pixels, {100, 100}, 8, 255, cv::FILLED);
  pixels(0, 0) = 255;
  const Mask strokes(pixels.size(), pixels);
  const auto clicks = clicks_along(strokes);
  EXPECT_EQ(clicks.size(), 3 + 1 + 1);
  for (const Click& click : clicks) EXPECT_TRUE(strokes.contains(click.pixel(pixels.size())));
  EXPECT_TRUE(clicks_along(Mask(pixels.size())).empty());
}

}  // namespace
}  // namespace herdmask
