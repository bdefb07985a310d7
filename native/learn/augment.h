#pragma once

#include <opencv2/core.hpp>

#include "learn/random.h"
#include "media/image.h"

namespace herdmask::learn {

/// Marks pixels that count neither as an animal nor as background.
inline constexpr std::uint8_t void_id = 255;

/// A picture and, for each pixel, its animal's id: 0 for background, or void_id.
struct Scene {
  Image image;
  cv::Mat1b ids;
};

/// Which part of a scene to show, and how.
struct View {
  cv::Size size;       ///< Of the result.
  cv::Point2d centre;  ///< The point of the scene that lands in the middle.
  double zoom = 1;
  double degrees = 0;
  double stretch = 1;  ///< Width gained over height.
  bool mirrored = false;
  /// What the reflection beyond the picture's edges counts as: background, or void_id.
  std::uint8_t outside_id = 0;
};

/// The least zoom at which a photo fills a canvas.
double zoom_to_cover(cv::Size canvas, cv::Size photo);

/// Moves a view's centre so that it stays on the photo where it can.
View kept_inside(View view, cv::Size photo);

/// Crops, zooms, turns and mirrors. The picture is reflected at its edges.
Scene look(const Scene& scene, const View& view);

/// The same for one plane or picture, with `border` as cv::warpAffine takes it.
cv::Mat look(const cv::Mat& pixels, const View& view, int border);

/// Changes brightness, contrast, gamma and colour balance. `strength` runs from 0 to 1.
Image relight(const Image& image, double strength, Random& random);

/// What cheap and night-time cameras do, each at random: grey, blur, noise and JPEG blocks.
Image degrade(const Image& image, Random& random);

/// Smooth noise with a deviation of about 1, whose bumps are `grain` pixels wide.
cv::Mat1f smooth_noise(cv::Size size, double grain, Random& random);

/// An outline as a hurried hand would draw it: a little wide or tight, and wandering.
cv::Mat1b redraw(const cv::Mat1b& mask, Random& random);

}  // namespace herdmask::learn
