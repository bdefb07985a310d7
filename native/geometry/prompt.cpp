#include "geometry/prompt.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/limits.h"

namespace herdmask {

cv::Point Click::pixel(cv::Size image_size) const {
  return {std::clamp(cvFloor(at.x), 0, image_size.width - 1),
          std::clamp(cvFloor(at.y), 0, image_size.height - 1)};
}

void Prompt::check(cv::Size image_size) const {
  const auto [width, height] = image_size;
  if (clicks.size() > limits::clicks) {
    throw LimitError("{} clicks are past the limit of {}", clicks.size(), limits::clicks);
  }
  for (const Click& click : clicks) {
    const auto [x, y] = click.at;
    if (std::isnan(x + y) || x < 0 || y < 0 || x > width || y > height) {
      throw InputError("The click at {},{} is outside the {}x{} image", x, y, width, height);
    }
  }
  if (box) {
    if (!std::isfinite(box->x + box->y + box->area()) || box->empty()) {
      throw InputError("The box is empty: give its top-left corner, then its bottom-right one");
    }
    if ((*box & cv::Rect2f(0, 0, width, height)).empty()) {
      throw InputError("The box at {},{} is outside the {}x{} image", box->x, box->y, width,
                       height);
    }
  }
  if (mask && mask->image_size() != image_size) {
    throw InputError("The mask is {}x{} but the image is {}x{}", mask->image_size().width,
                     mask->image_size().height, width, height);
  }
}

}  // namespace herdmask
