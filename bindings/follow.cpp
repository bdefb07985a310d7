#include <array>
#include <mutex>
#include <optional>

#include <pybind11/stl.h>

#include "arrays.h"
#include "common/error.h"
#include "engine/propagator.h"
#include "module.h"

namespace herdmask::python {
namespace {

/// One animal, in frames that the caller hands over one at a time.
class Follower {
 public:
  Follower(Segmenter& segmenter, const Image& image, const Prompt& prompt)
      : propagator_(segmenter.model(), {.learning = Learning::off}) {
    const Mask mask =
        prompt.mask ? *prompt.mask : segmenter.segment(*segmenter.embed(image), prompt).mask;
    if (mask.empty()) throw InputError("The animal to follow has no pixels");
    propagator_.step({.image = image, .labelled = {{1, mask}}});
  }

  Segmentation step(const py::array& pixels) {
    const Image image = to_image(pixels);
    const py::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    const Animal animal = propagator_.step({++index_, image}).animals.front();
    return {animal.mask, animal.score};
  }

 private:
  std::mutex mutex_;
  Propagator propagator_;
  int index_ = 0;
};

std::unique_ptr<Follower> follow(Segmenter& segmenter, const py::array& pixels,
                                 const std::optional<std::array<float, 4>>& box,
                                 const std::optional<py::array>& mask) {
  if (box.has_value() == mask.has_value()) throw InputError("Give either a box or a mask");
  const Image image = to_image(pixels);
  const Prompt prompt = to_prompt(box, mask);
  const py::gil_scoped_release unlocked;
  return std::make_unique<Follower>(segmenter, image, prompt);
}

}  // namespace

void bind_follow(py::module_& module, ModelClass& model) {
  py::class_<Follower>(module, "Follower", "Tracks one animal through frames as they come.")
      .def("step", &Follower::step, py::arg("rgb"),
           "The animal on the next frame. The mask is empty while it is out of sight.");
  model.def("follow", &follow, py::arg("rgb"), py::kw_only(), py::arg("box") = py::none(),
            py::arg("mask") = py::none(),
            "Starts to track the animal that a box or a mask marks on this frame.");
}

}  // namespace herdmask::python
