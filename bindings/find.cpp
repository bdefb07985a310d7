#include <map>
#include <optional>

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "arrays.h"
#include "common/error_context.h"
#include "common/files.h"
#include "common/spread.h"
#include "jobs/examples.h"
#include "module.h"

namespace herdmask::python {
namespace {

namespace fs = std::filesystem;

struct LabelledMask : Segmentation {
  std::string label;
};

struct BoundFinder {
  std::shared_ptr<Segmenter> segmenter;
  Finder finder;
};

py::array as_array(const py::handle& value) {
  return py::module_::import("numpy").attr("asarray")(value);
}

/// `labels` is one for all, or one for each id. Keys may be text, as in labels.json.
std::string label_for(int id, const py::object& labels) {
  if (labels.is_none()) return {};
  if (py::isinstance<py::str>(labels)) return py::str(labels);
  if (labels.contains(id)) return py::str(labels[py::int_(id)]);
  const py::str key(std::to_string(id));
  if (labels.contains(key)) return py::str(labels[key]);
  throw InputError("Its labels lack the id {}", id);
}

Example example_of(const py::handle& given, const std::string& name) {
  const bool listed = py::isinstance<py::tuple>(given) || py::isinstance<py::list>(given);
  if (!listed || py::len(given) < 2 || py::len(given) > 3) {
    throw InputError("It must be (rgb, ids) or (rgb, ids, labels)");
  }
  const py::tuple parts(py::reinterpret_borrow<py::object>(given));
  const Image image = to_image(as_array(parts[0]));
  const auto [animals, ignored] = to_animals(as_array(parts[1]), "an example");
  if (const cv::Size size = ignored.image_size(); size != image.size()) {
    throw InputError("Its ids are {}x{}, but its image is {}x{}", size.width, size.height,
                     image.cols, image.rows);
  }
  const py::object labels = parts.size() == 3 ? py::object(parts[2]) : py::none();
  Example example{name, LazyImage::of(image), {}, ignored};
  for (const Animal& animal : animals) {
    example.animals.push_back({animal.mask, label_for(animal.id, labels)});
  }
  return example;
}

std::vector<Example> examples_from(Segmenter& segmenter, const py::object& given) {
  if (py::isinstance<py::str>(given) || py::hasattr(given, "__fspath__")) {
    const auto path = given.cast<fs::path>();
    const py::gil_scoped_release unlocked;
    return examples_of(segmenter, read_examples(path), heed_ctrl_c);
  }
  std::vector<Example> examples;
  for (const py::handle one : given) {
    const std::string name = fmt::format("Example {}", examples.size());
    examples.push_back(with_context(name, [&] { return example_of(one, name); }));
  }
  return examples;
}

BoundFinder learn(const BoundFinder& self, const py::object& given, const py::sequence& unlabelled,
                  std::uint64_t seed) {
  const std::vector<Example> examples = examples_from(*self.segmenter, given);
  std::vector<LazyImage> others;
  for (const std::size_t index : spread(unlabelled.size(), most_unlabelled)) {
    others.push_back(LazyImage::of(to_image(as_array(unlabelled[index]))));
  }
  const py::gil_scoped_release unlocked;
  return {self.segmenter,
          self.finder.learn(*self.segmenter, examples, {others, seed, heed_ctrl_c})};
}

std::vector<LabelledMask> find(const BoundFinder& self, const py::array& pixels) {
  const Image image = lend_image(pixels);
  const py::gil_scoped_release unlocked;
  const Findings findings =
      self.finder.find(*self.segmenter, LazyImage::of(image), {}, heed_ctrl_c);
  std::vector<LabelledMask> animals;
  animals.reserve(findings.animals.size());
  for (const auto& [mask, label, score] : findings.animals) {
    animals.push_back({{mask, score}, label});
  }
  return animals;
}

BoundFinder finder_of(const std::shared_ptr<Segmenter>& segmenter,
                      const std::optional<fs::path>& file) {
  const py::gil_scoped_release unlocked;
  return {segmenter, load_finder(segmenter->model(), file.value_or(fs::path()))};
}

}  // namespace

void bind_find(py::module_& module, ModelClass& model) {
  const auto add_learn = [](auto& owner, const auto& function) {
    owner.def("learn", function, py::arg("examples"), py::kw_only(),
              py::arg("unlabelled") = py::tuple(), py::arg("seed") = 0,
              "A new finder, taught by (rgb, ids) or (rgb, ids, labels) examples or by an "
              "annotation file. It also retrains on a few `unlabelled` images, where it is sure.");
  };

  py::class_<LabelledMask, Segmentation>(module, "Animal", "A mask that a finder found.")
      .def_readonly("label", &LabelledMask::label, "One of the finder's labels.");

  py::class_<BoundFinder> finder(module, "Finder", "Finds every animal in an image.");
  finder
      .def_property_readonly(
          "labels", [](const BoundFinder& self) { return self.finder.labels(); },
          "The labels that it gives.")
      .def("find", &find, py::arg("rgb"), "The animals, surest first. They never overlap.")
      .def(
          "save",
          [](const BoundFinder& self, const fs::path& file) {
            write_file(file, self.finder.serialize());
          },
          py::arg("path"), "Writes a safetensors file, for Model.finder or --finder.");
  add_learn(finder, &learn);

  model.def("finder", &finder_of, py::arg("path") = py::none(),
            "The built-in finder, which needs no examples, or a saved one.");
  add_learn(model, [](const std::shared_ptr<Segmenter>& self, const py::object& examples,
                      const py::sequence& unlabelled, std::uint64_t seed) {
    return learn(finder_of(self, {}), examples, unlabelled, seed);
  });
}

}  // namespace herdmask::python
