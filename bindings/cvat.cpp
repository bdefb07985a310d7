// For the CVAT SDK's functions.

#include <nlohmann/json.hpp>
#include <pybind11/stl.h>

#include "arrays.h"
#include "formats/cvat_points.h"
#include "formats/cvat_rle.h"
#include "formats/shapes.h"
#include "geometry/image_limit.h"
#include "media/bit_depth.h"
#include "module.h"

namespace herdmask::python {

namespace {

template <class Value>
py::array_t<std::uint8_t> in_eight_bits(const py::array& grey) {
  const py::array_t<Value, py::array::c_style | py::array::forcecast> values(grey.attr("copy")());
  const cv::Size size = check_image_size(values.shape(1), values.shape(0));
  const cv::Mat bytes =
      to_eight_bits(cv::Mat_<Value>(size.height, size.width, const_cast<Value*>(values.data())));
  return py::array_t<std::uint8_t>({size.height, size.width}, bytes.data);
}

}  // namespace

void bind_cvat(py::module_& module) {
  module.def(
      "to_eight_bits",
      [](const py::array& grey) {
        if (grey.ndim() != 2) throw py::value_error("The picture must be grey");
        return grey.itemsize() == 2 ? in_eight_bits<std::uint16_t>(grey)
                                    : in_eight_bits<float>(grey);
      },
      py::arg("grey"));
  module.def(
      "to_cvat_points",
      [](const Segmentation& found, std::string_view type) {
        return to_cvat_points(found.mask, type).get<std::vector<double>>();
      },
      py::arg("mask"), py::arg("type"));
  module.def(
      "from_cvat_points",
      [](const std::vector<double>& points, std::string_view type, int width, int height) {
        const cv::Size size = check_image_size(width, height);
        return to_array(type == "mask" ? from_cvat_rle(points, size)
                                       : fill(to_points(points), size));
      },
      py::arg("points"), py::arg("type"), py::arg("width"), py::arg("height"));
}

}  // namespace herdmask::python
