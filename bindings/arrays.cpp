#include "arrays.h"

#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "geometry/image_limit.h"

namespace herdmask::python {
namespace {

namespace py = pybind11;

/// Calls `use` on a view of the array's values as `Byte`.
template <class Byte, class Use>
auto with_view(const py::array& array, int channels, const Use& use) {
  const cv::Size size = check_image_size(array.shape(1), array.shape(0));
  const py::array_t<Byte, py::array::c_style | py::array::forcecast> plain(array);
  return use(cv::Mat(size, CV_8UC(channels), const_cast<Byte*>(plain.data())));
}

std::string describe(const py::array& array) {
  return py::str("{} of shape {}").format(array.dtype(), array.attr("shape"));
}

}  // namespace

Image to_image(const py::array& pixels) {
  const py::ssize_t channels = pixels.ndim() == 2 ? 1 : pixels.ndim() == 3 ? pixels.shape(2) : 0;
  if (!pixels.dtype().equal(py::dtype::of<std::uint8_t>()) ||
      (channels != 1 && channels != 3 && channels != 4)) {
    throw InputError("An image must be uint8 of shape (height, width, 3), grey or RGBA, not {}",
                     describe(pixels));
  }
  return with_view<std::uint8_t>(pixels, channels, [](const cv::Mat& view) {
    Image image;
    if (view.channels() == 3) {
      view.copyTo(image);
    } else {
      cv::cvtColor(view, image, view.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_RGBA2RGB);
    }
    return image;
  });
}

Mask to_mask(const py::array& values) {
  if (values.ndim() != 2) {
    throw InputError("A mask must be of shape (height, width), not {}", describe(values));
  }
  return with_view<bool>(values, 1, [](const cv::Mat& view) { return Mask(view.size(), view); });
}

py::array_t<bool> to_array(const Mask& mask) {
  const auto [width, height] = mask.image_size();
  py::array_t<bool> array =
      py::module_::import("numpy").attr("zeros")(py::make_tuple(height, width), "bool");
  if (!mask.empty()) {
    cv::Mat(mask.image_size(), CV_8U, array.mutable_data())(mask.box()).setTo(1, mask.pixels());
  }
  return array;
}

}  // namespace herdmask::python
