#pragma once

#include <memory>

#include <pybind11/pybind11.h>

#include "engine/segmenter.h"

namespace herdmask::python {

namespace py = pybind11;

/// Python's Model is a segmenter, so that it keeps its embeddings.
using ModelClass = py::class_<Segmenter, std::shared_ptr<Segmenter>>;

// Each adds one job's classes, and its methods on Model.
void bind_segment(py::module_& module, ModelClass& model);

}  // namespace herdmask::python
