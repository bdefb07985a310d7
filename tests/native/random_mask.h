#pragma once

#include <ostream>
#include <string_view>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "geometry/mask.h"

namespace herdmask {

/// Anything from scattered pixels to smooth blobs with holes, in an image of up to `side` a side.
inline Mask random_mask(unsigned seed, int side = 48) {
  cv::RNG random(seed * 2654435761ULL + 1);
  const cv::Size size(random.uniform(1, side + 1), random.uniform(1, side + 1));
  cv::Mat1f field(random.uniform(size.height / 2 + 1, size.height + 1),
                  random.uniform(size.width / 2 + 1, size.width + 1));
  random.fill(field, cv::RNG::NORMAL, 0, 1);
  if (const int blur = random.uniform(0, 5); blur > 0) {
    cv::GaussianBlur(field, field, {}, blur * side / 48.0);
  }
  cv::normalize(field, field, 0, 1, cv::NORM_MINMAX);
  const cv::Point origin(random.uniform(0, size.width - field.cols + 1),
                         random.uniform(0, size.height - field.rows + 1));
  return {size, cv::Mat1b(field > random.uniform(0.1, 0.9)), origin};
}

/// A mask drawn in text, a string a row, with # for inside.
inline Mask drawn_mask(const std::vector<std::string_view>& rows) {
  cv::Mat1b pixels(static_cast<int>(rows.size()), static_cast<int>(rows[0].size()));
  for (int y = 0; y < pixels.rows; ++y) {
    for (int x = 0; x < pixels.cols; ++x) pixels(y, x) = rows[y][x] == '#' ? 255 : 0;
  }
  return {pixels.size(), pixels};
}

inline Mask box_mask(cv::Size image_size, cv::Rect box) {
  return {image_size, cv::Mat1b(box.size(), 255), box.tl()};
}

inline void PrintTo(const Mask& mask, std::ostream* out) {
  *out << mask.area() << " pixels within " << mask.box() << " of " << mask.image_size();
}

}  // namespace herdmask
