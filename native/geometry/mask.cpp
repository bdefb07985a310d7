#include "geometry/mask.h"

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask {

Mask::Mask(cv::Size image_size, const cv::Mat1b& pixels, cv::Point origin)
    : image_size_(image_size) {
  const cv::Rect visible = cv::Rect(origin, pixels.size()) & cv::Rect({}, image_size);
  if (visible.empty()) return;
  const cv::Rect box = cv::boundingRect(pixels(visible - origin));
  if (box.empty()) return;
  box_ = box + visible.tl();
  pixels_ = pixels(box_ - origin) != 0;
  area_ = cv::countNonZero(pixels_);
}

cv::Mat1b Mask::crop(cv::Rect region) const {
  cv::Mat1b bitmap = cv::Mat1b::zeros(region.size());
  const cv::Rect shared = region & box_;
  if (!shared.empty()) pixels_(shared - box_.tl()).copyTo(bitmap(shared - region.tl()));
  return bitmap;
}

bool Mask::operator==(const Mask& other) const {
  return image_size_ == other.image_size_ && area_ == other.area_ && overlap(*this, other) == area_;
}

std::int64_t overlap(const Mask& a, const Mask& b) {
  const cv::Rect shared = a.box() & b.box();
  if (shared.empty()) return 0;
  return cv::countNonZero(a.pixels()(shared - a.box().tl()) & b.pixels()(shared - b.box().tl()));
}

}  // namespace herdmask
