#pragma once

#include <opencv2/core.hpp>

#include "engine/networks.h"
#include "geometry/mask.h"
#include "media/image.h"

namespace herdmask {

/// A rectangle of an image as the encoder saw it, and the way between its pixels and the
/// networks' grids. A logit map covers some region of it at token_logits to a token.
struct Encoding {
  cv::Size image_size;
  cv::Rect view;  ///< In the image's pixels.
  sam2::Features features;

  /// Encodes `view` of the image, stretched to `input_size`.
  Encoding(const Networks& networks, const Image& image, cv::Rect view, cv::Size input_size);

  [[nodiscard]] sam2::Point point(cv::Point2f in_image, sam2::Point::Kind kind) const;
  /// The tokens that cover `in_image` and `margin` more on every side, as far as there are any.
  [[nodiscard]] sam2::Region region_round(cv::Rect2f in_image, float margin) const;
  [[nodiscard]] cv::Rect2f in_image(const sam2::Region& region) const;
  /// The share of each cell that the mask covers, at `cells` along each side of a token.
  [[nodiscard]] cv::Mat1f coverage(const Mask& mask, const sam2::Region& region, int cells) const;
};

/// The encoder input of about `pixels` in area that has the shape of `size`.
cv::Size input_size_for(cv::Size2f size, double pixels);

/// Resizes without the aliasing that plain interpolation gives when it shrinks a lot.
cv::Mat resized(cv::Mat pixels, cv::Size size);

/// Views of the same memory, which must outlive them.
Tensor as_tensor(const cv::Mat1f& map);
cv::Mat1f as_map(const Tensor& map);

}  // namespace herdmask
