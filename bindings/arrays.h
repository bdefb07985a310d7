#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include <pybind11/numpy.h>

#include "geometry/animal.h"
#include "geometry/prompt.h"
#include "media/image.h"

/// NumPy arrays in and out. What they give needs no GIL.
namespace herdmask::python {

/// Takes uint8 [height, width], or [height, width, 3 or 4] in RGB order.
Image to_image(const pybind11::array& pixels);
/// The same, but it may share the array's pixels, so it must be done with before the call returns.
Image lend_image(const pybind11::array& pixels);
/// The non-zero values of a [height, width] array.
Mask to_mask(const pybind11::array& values);
/// `box` is (x1, y1, x2, y2).
Prompt to_prompt(const std::optional<std::array<float, 4>>& box,
                 const std::optional<pybind11::array>& mask);
pybind11::array_t<bool> to_array(const Mask& mask);

struct IdArray {
  std::vector<Animal> animals;
  Mask ignored;
};
/// From a [height, width] array of each pixel's id. `what` it is goes in messages.
IdArray to_animals(const pybind11::array& ids, std::string_view what);

}  // namespace herdmask::python
