#include "module.h"

#include <pybind11/stl/filesystem.h>
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "jobs/load_model.h"

namespace herdmask::python {

void heed_ctrl_c(std::string_view /*stage*/, std::int64_t /*done*/, std::int64_t /*total*/) {
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

namespace {

std::shared_ptr<Segmenter> load(const std::filesystem::path& model,
                                const std::filesystem::path& refiner, const std::string& device,
                                const std::string& precision, int threads, std::size_t cache_mib) {
  const py::gil_scoped_release unlocked;
  return std::make_shared<Segmenter>(
      load_model({model.string(), device, precision, threads, refiner.string()}, heed_ctrl_c),
      SegmenterOptions{.cache_bytes = cache_mib << 20});
}

void bind_all(py::module_& module) {
  // Standard output belongs to the calling program.
  spdlog::set_default_logger(spdlog::stderr_color_mt("herdmask"));
  spdlog::set_level(spdlog::level::warn);
  spdlog::cfg::load_env_levels("HERDMASK_LOG");

  const auto error = py::register_exception<Error>(module, "Error", PyExc_RuntimeError);
  py::register_exception<InputError>(module, "InputError",
                                     py::make_tuple(error, py::handle(PyExc_ValueError)));

  ModelClass model(module, "Model",
                   "Loaded weights, and a cache of the images that they have encoded.");
  model.def_property_readonly(
      "description", [](const Segmenter& self) { return self.model()->description(); },
      "The weights, precision, instruction set and threads in use.");
  model.def_property_readonly(
      "version", [](const Segmenter& self) { return self.model()->version(); },
      "Differs whenever the weights or the precision do.");
  bind_segment(module, model);
  bind_find(module, model);
  bind_track(module, model);
  bind_follow(module, model);
  bind_files(module, model);
  bind_cvat(module);

  const ModelOptions defaults;
  module.def(
      "load", &load, py::arg("model") = defaults.model, py::kw_only(),
      py::arg("refiner") = defaults.refiner, py::arg("device") = defaults.device,
      py::arg("precision") = defaults.precision, py::arg("threads") = defaults.threads,
      py::arg("cache_mib") = SegmenterOptions().cache_bytes >> 20,
      "Loads tiny, small, base-plus or large, downloading it on first use, or a local model.");
}

}  // namespace
}  // namespace herdmask::python

PYBIND11_MODULE(_core, module) { herdmask::python::bind_all(module); }
