#pragma once

#include <span>

#include <opencv2/core.hpp>

#include "geometry/mask.h"
#include "geometry/prompt.h"

namespace herdmask {

/// A network's opinion of some rectangle of an image: above zero is animal.
struct LogitMap {
  cv::Mat1f logits;
  cv::Rect2f area;  ///< In the image's pixels.

  /// The part of the image that the cells above zero cover; empty if there are none.
  [[nodiscard]] cv::Rect2f box() const;
  /// The cell under a point of the image, or the nearest one.
  [[nodiscard]] cv::Point cell(cv::Point2f in_image) const;
  /// The point of the image that lies furthest inside the animal.
  [[nodiscard]] cv::Point2f deepest_point() const;
  /// Interpolated onto a grid of `size` over `part` of the image. Edge cells extend outwards.
  [[nodiscard]] cv::Mat1f sampled(cv::Rect2f part, cv::Size size) const;
  /// The pixels above zero.
  [[nodiscard]] Mask mask(cv::Size image_size) const;

  /// Erases specks and fills pinholes, unless a click asks for them. The pieces of an animal
  /// behind a rail are far larger, and stay.
  void tidy(std::span<const Click> clicks = {});
};

/// The mask with a dot added or removed wherever it still disagrees with a click.
Mask obeying(const Mask& mask, std::span<const Click> clicks);

}  // namespace herdmask
