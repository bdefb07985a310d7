#include <array>
#include <optional>
#include <tuple>

#include <pybind11/stl.h>

#include "arrays.h"
#include "geometry/polygon.h"
#include "module.h"

namespace herdmask::python {
namespace {

struct EmbeddedImage {
  std::shared_ptr<Segmenter> segmenter;
  std::shared_ptr<const Embedding> embedding;
};

EmbeddedImage embed(const std::shared_ptr<Segmenter>& segmenter, const py::array& pixels) {
  const Image image = lend_image(pixels);
  const py::gil_scoped_release unlocked;
  return {segmenter, segmenter->embed(image)};
}

Segmentation segment(const EmbeddedImage& image,
                     const std::vector<std::tuple<float, float, bool>>& clicks,
                     const std::optional<std::array<float, 4>>& box,
                     const std::optional<py::array>& mask) {
  Prompt prompt = to_prompt(box, mask);
  for (const auto& [x, y, positive] : clicks) prompt.clicks.push_back({{x, y}, positive});
  const py::gil_scoped_release unlocked;
  return image.segmenter->segment(*image.embedding, prompt);
}

std::vector<py::array_t<float>> polygons(const Segmentation& result) {
  std::vector<py::array_t<float>> arrays;
  for (const Ring& ring : to_polygons(result.mask)) {
    arrays.emplace_back(std::array{std::ssize(ring), py::ssize_t{2}}, &ring.front().x);
  }
  return arrays;
}

}  // namespace

void bind_segment(py::module_& module, ModelClass& model) {
  py::class_<Segmentation>(module, "Mask", "One animal's outline.")
      .def_property_readonly(
          "array", [](const Segmentation& self) { return to_array(self.mask); },
          "Booleans of the image's height and width.")
      .def_property_readonly("polygons", &polygons,
                             "An (n, 2) array of x and y for each piece, largest first.")
      .def_property_readonly(
          "box",
          [](const Segmentation& self) {
            const cv::Rect box = self.mask.box();
            return box.empty() ? std::nullopt
                               : std::optional(std::tuple(box.x, box.y, box.br().x, box.br().y));
          },
          "(x1, y1, x2, y2), or None if the mask is empty.")
      .def_readonly("score", &Segmentation::score, "The model's estimate of the IoU, from 0 to 1.");

  py::class_<EmbeddedImage>(module, "Embedding",
                            "An encoded image, ready for any number of prompts.")
      .def("segment", &segment, py::arg("clicks") = py::tuple(), py::kw_only(),
           py::arg("box") = py::none(), py::arg("mask") = py::none(),
           "Outlines one animal from (x, y, positive) clicks, an (x1, y1, x2, y2) box, or a mask "
           "to correct.");

  model.def("embed", &embed, py::arg("rgb"), "Encodes an image: the slow step, done once.");
}

}  // namespace herdmask::python
