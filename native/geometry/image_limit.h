#pragma once

#include <cstdint>

#include <opencv2/core.hpp>

#include "common/error.h"
#include "common/limits.h"

namespace herdmask {

/// The size that a file or request states, once it is known to be safe to allocate.
inline cv::Size check_image_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1) throw InputError("The size {}x{} has no pixels", width, height);
  if (width > limits::image_pixels / height) {
    throw LimitError("The size {}x{} is past the limit of {} megapixels", width, height,
                     limits::image_pixels / 1'000'000);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace herdmask
