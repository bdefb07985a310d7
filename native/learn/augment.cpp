#include "learn/augment.h"

#include <algorithm>
#include <vector>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask::learn {
namespace {

/// In OpenCV's convention, where whole numbers are pixel centres.
cv::Matx23d view_from_scene(const View& view) {
  const double angle = view.degrees * CV_PI / 180;
  const double wide = view.zoom * std::sqrt(view.stretch) * (view.mirrored ? -1 : 1);
  const double tall = view.zoom / std::sqrt(view.stretch);
  const cv::Matx22d turn(wide * std::cos(angle), -tall * std::sin(angle), wide * std::sin(angle),
                         tall * std::cos(angle));
  const cv::Vec2d shift = cv::Vec2d(view.size.width - 1, view.size.height - 1) / 2 -
                          turn * cv::Vec2d(view.centre.x - 0.5, view.centre.y - 0.5);
  return {turn(0, 0), turn(0, 1), shift[0], turn(1, 0), turn(1, 1), shift[1]};
}

}  // namespace

double zoom_to_cover(cv::Size canvas, cv::Size photo) {
  return std::max(1.0 * canvas.width / photo.width, 1.0 * canvas.height / photo.height);
}

View kept_inside(View view, cv::Size photo) {
  const auto clamp = [&](double centre, int shown, int whole) {
    const double half = std::min(shown / view.zoom, static_cast<double>(whole)) / 2;
    return std::clamp(centre, half, whole - half);
  };
  view.centre = {clamp(view.centre.x, view.size.width, photo.width),
                 clamp(view.centre.y, view.size.height, photo.height)};
  return view;
}

cv::Mat look(const cv::Mat& pixels, const View& view, int border) {
  // Warping samples points, so a large reduction starts from a smoothed, halved copy.
  if (view.zoom < 0.6 && std::min(pixels.cols, pixels.rows) >= 4) {
    cv::Mat half;
    cv::resize(pixels, half, {}, 0.5, 0.5, cv::INTER_AREA);
    View closer = view;
    closer.zoom *= 2;
    closer.centre /= 2;
    return look(half, closer, border);
  }
  cv::Mat result;
  cv::warpAffine(pixels, result, view_from_scene(view), view.size, cv::INTER_LINEAR, border);
  return result;
}

Scene look(const Scene& scene, const View& view) {
  Scene result{.image = look(scene.image, view, cv::BORDER_REFLECT)};
  cv::warpAffine(scene.ids, result.ids, view_from_scene(view), view.size, cv::INTER_NEAREST,
                 cv::BORDER_CONSTANT, view.outside_id);
  return result;
}

Image relight(const Image& image, double strength, Random& random) {
  const auto factor = [&](double most) { return std::pow(random.scale(1 / most, most), strength); };
  const double gamma = factor(1.7);
  const double contrast = factor(1.5);
  const double brightness = factor(1.3);
  cv::Mat3b table(1, 256);
  for (int channel = 0; channel < 3; ++channel) {
    const double gain = brightness * factor(1.15);
    for (int level = 0; level < 256; ++level) {
      const double value = (std::pow(level / 255.0, gamma) - 0.5) * contrast + 0.5;
      table(level)[channel] = cv::saturate_cast<std::uint8_t>(255 * gain * value);
    }
  }
  Image result;
  cv::LUT(image, table, result);
  return result;
}

Image degrade(const Image& image, Random& random) {
  cv::Mat result = image.clone();
  const bool grey = random.chance(0.4);
  if (grey) cv::cvtColor(image, result, cv::COLOR_RGB2GRAY);
  if (random.chance(0.35)) cv::GaussianBlur(result, result, {}, random.between(0.4, 1.3));
  if (random.chance(0.25)) {
    cv::Mat noise(result.size(), CV_8SC(result.channels()));
    cv::RNG(random.engine()()).fill(noise.reshape(1), cv::RNG::NORMAL, 0, random.between(2, 8));
    cv::add(result, noise, result, cv::noArray(), CV_8U);
  }
  if (random.chance(0.5)) {
    std::vector<std::uint8_t> bytes;
    cv::imencode(".jpg", result, bytes, {cv::IMWRITE_JPEG_QUALITY, 35 + random.below(55)});
    result = cv::imdecode(bytes, cv::IMREAD_UNCHANGED);
  }
  if (grey) cv::cvtColor(result, result, cv::COLOR_GRAY2RGB);
  return result;
}

cv::Mat1f smooth_noise(cv::Size size, double grain, Random& random) {
  cv::Mat1f noise(cvCeil(size.height / grain) + 1, cvCeil(size.width / grain) + 1);
  cv::RNG(random.engine()()).fill(noise, cv::RNG::NORMAL, 0, 1);
  cv::resize(noise, noise, size, 0, 0, cv::INTER_CUBIC);
  return noise;
}

cv::Mat1b redraw(const cv::Mat1b& mask, Random& random) {
  // A level of the blurred mask other than one half is an outline moved in or out.
  const double extent = std::sqrt(cv::countNonZero(mask));
  cv::Mat1f level;
  mask.convertTo(level, CV_32F, 1 / 255.0);
  cv::GaussianBlur(level, level, {}, 0.5 + extent * random.between(0.005, 0.025));
  const double grain = 3 + extent * random.between(0.1, 0.4);
  const cv::Mat1f wander = smooth_noise(mask.size(), grain, random) * random.between(0.05, 0.22);
  const cv::Mat1f threshold = cv::min(cv::max(wander + random.between(0.3, 0.6), 0.08), 0.8);
  const cv::Mat1b drawn = level > threshold;
  return cv::countNonZero(drawn) > 0 ? drawn : mask;
}

}  // namespace herdmask::learn
