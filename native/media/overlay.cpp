#include "media/overlay.h"

#include <algorithm>
#include <string>
#include <vector>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask {
namespace {

constexpr double tint = 0.3;

/// Steps of the golden angle keep nearby ids far apart in hue.
cv::Scalar colour_of(int id) {
  Image pixel(1, 1, cv::Vec3b(static_cast<uchar>(id % 180 * 69 % 180), 220, 255));
  cv::cvtColor(pixel, pixel, cv::COLOR_HSV2RGB);
  return pixel(0, 0);
}

/// White on black, about `centre` but inside the image.
void write(Image& image, const std::string& text, cv::Point centre, int line) {
  const double scale = 0.45 * line;
  const cv::Size size = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, line, nullptr);
  const cv::Point margin(3 * line, 3 * line);
  cv::Rect plate({}, size + cv::Size(2 * margin));
  plate.x = std::max(0, std::min(centre.x - plate.width / 2, image.cols - plate.width));
  plate.y = std::max(0, std::min(centre.y - plate.height / 2, image.rows - plate.height));
  cv::rectangle(image, plate, cv::Scalar::all(0), cv::FILLED);
  cv::putText(image, text, plate.tl() + margin + cv::Point(0, size.height),
              cv::FONT_HERSHEY_SIMPLEX, scale, cv::Scalar::all(255), line, cv::LINE_AA);
}

void paint(Image& image, const Mask& mask, const cv::Scalar& colour, int line) {
  Image window = image(mask.box());
  Image tinted(window.size());
  tinted.setTo(colour);
  cv::addWeighted(window, 1 - tint, tinted, tint, 0, tinted);
  tinted.copyTo(window, mask.pixels());
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(mask.pixels(), outlines, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE);
  cv::drawContours(window, outlines, -1, colour, line);
}

}  // namespace

void draw_overlay(Image& image, std::span<const Animal> animals, std::string_view caption) {
  const int line = std::max(1, (std::max(image.cols, image.rows) + 480) / 960);
  for (const Animal& animal : animals) {
    if (!animal.mask.empty()) paint(image, animal.mask, colour_of(animal.id), line);
  }
  for (const Animal& animal : animals) {
    if (animal.mask.empty()) continue;
    const cv::Moments moments = cv::moments(animal.mask.pixels(), true);
    const cv::Point centre = cv::Point2d(moments.m10, moments.m01) / moments.m00;
    write(image, std::to_string(animal.id), animal.mask.box().tl() + centre, line);
  }
  if (!caption.empty()) write(image, std::string(caption), {}, line);
}

}  // namespace herdmask
