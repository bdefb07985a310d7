#include "arrays.h"

#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "geometry/id_map.h"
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

Image lend_image(const py::array& pixels) {
  const bool plain = pixels.ndim() == 3 && pixels.shape(2) == 3 &&
                     pixels.dtype().equal(py::dtype::of<std::uint8_t>()) &&
                     (pixels.flags() & py::array::c_style) != 0;
  return plain ? with_view<std::uint8_t>(pixels, 3, [](const cv::Mat& view) { return Image(view); })
               : to_image(pixels);
}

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

Prompt to_prompt(const std::optional<std::array<float, 4>>& box,
                 const std::optional<py::array>& mask) {
  Prompt prompt;
  if (box) {
    const auto [x1, y1, x2, y2] = *box;
    prompt.box = cv::Rect2f(cv::Point2f(x1, y1), cv::Point2f(x2, y2));
  }
  if (mask) prompt.mask = to_mask(*mask);
  return prompt;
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

IdArray to_animals(const py::array& ids, std::string_view what) {
  constexpr int highest = 65535;
  const char kind = ids.dtype().kind();
  if (ids.ndim() != 2 || ids.size() == 0 || (kind != 'b' && kind != 'i' && kind != 'u')) {
    throw InputError("The ids in {} must be a [height, width] array of whole numbers, not {}", what,
                     describe(ids));
  }
  if (ids.attr("min")() < py::int_(0) || ids.attr("max")() > py::int_(highest)) {
    throw InputError("The ids in {} must be from 0 to {}", what, highest);
  }
  const py::array_t<std::uint16_t, py::array::c_style | py::array::forcecast> values(ids);
  const cv::Mat1w pixels(static_cast<int>(values.shape(0)), static_cast<int>(values.shape(1)),
                         const_cast<std::uint16_t*>(values.data()));
  IdArray result{split_ids(pixels, 1), Mask(pixels.size())};
  // Beside other ids 255 is void, as in PNG masks. Alone it is the white of one animal's mask.
  if (result.animals.size() > 1 && ids.itemsize() == 1 && result.animals.back().id == 255) {
    result.ignored = result.animals.back().mask;
    result.animals.pop_back();
  }
  return result;
}

}  // namespace herdmask::python
