#pragma once

#include <cstdint>

#include <opencv2/core.hpp>

namespace herdmask {

/// One animal's pixels. Only its bounding box is stored, so cost follows the animal's size and
/// not the image's. A mask never changes once made, and copies share their pixels.
class Mask {
 public:
  Mask() = default;
  /// An empty mask in an image of this size.
  explicit Mask(cv::Size image_size) : image_size_(image_size) {}
  /// The non-zero values of `pixels`, whose top-left corner lies at `origin` in the image.
  /// Whatever falls outside the image is cut off.
  Mask(cv::Size image_size, const cv::Mat1b& pixels, cv::Point origin = {});

  [[nodiscard]] cv::Size image_size() const { return image_size_; }
  /// The tight bounding box.
  [[nodiscard]] cv::Rect box() const { return box_; }
  /// The box's pixels, continuous: 255 inside the animal and 0 outside.
  [[nodiscard]] const cv::Mat1b& pixels() const { return pixels_; }
  [[nodiscard]] bool empty() const { return box_.empty(); }
  [[nodiscard]] std::int64_t area() const { return area_; }
  [[nodiscard]] bool contains(cv::Point pixel) const {
    return box_.contains(pixel) && pixels_(pixel - box_.tl()) != 0;
  }

  /// A new bitmap of `region`, which may reach outside the box and the image.
  [[nodiscard]] cv::Mat1b crop(cv::Rect region) const;
  [[nodiscard]] cv::Mat1b full() const { return crop({{}, image_size_}); }

  bool operator==(const Mask& other) const;

 private:
  cv::Size image_size_;
  cv::Rect box_;
  cv::Mat1b pixels_;
  std::int64_t area_ = 0;
};

/// The number of pixels in both masks.
std::int64_t overlap(const Mask& a, const Mask& b);

}  // namespace herdmask
