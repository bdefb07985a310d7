#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <pybind11/pybind11.h>

#include "engine/segmenter.h"

namespace herdmask::python {

namespace py = pybind11;

/// Python's Model is a segmenter, so that it keeps its embeddings.
using ModelClass = py::class_<Segmenter, std::shared_ptr<Segmenter>>;

/// A Progress that raises KeyboardInterrupt. It is for work that runs without the GIL.
void heed_ctrl_c(std::string_view stage, std::int64_t done, std::int64_t total);

// Each adds one job's classes, and its methods on Model.
void bind_segment(py::module_& module, ModelClass& model);
void bind_find(py::module_& module, ModelClass& model);
void bind_track(py::module_& module, ModelClass& model);
void bind_follow(py::module_& module, ModelClass& model);
void bind_files(py::module_& module, ModelClass& model);
void bind_cvat(py::module_& module);

}  // namespace herdmask::python
