// The jobs behind `herdmask track` and `herdmask label`, from files to files.

#include <optional>

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "formats/output.h"
#include "formats/write.h"
#include "jobs/label_files.h"
#include "jobs/track_files.h"
#include "media/video_names.h"
#include "module.h"

namespace herdmask::python {
namespace {

namespace fs = std::filesystem;
using namespace py::literals;

py::dict track(const Segmenter& segmenter, const fs::path& video, const std::vector<fs::path>& out,
               const std::vector<fs::path>& seeds, const std::string& format, bool find_new,
               int step) {
  if (out.empty()) throw py::value_error("Give at least one output");
  const TrackSummary summary = [&] {
    const py::gil_scoped_release unlocked;
    return track_files({.video = video,
                        .seeds = seeds,
                        .range = {.step = step},
                        .out = out,
                        .format = format,
                        .progress = heed_ctrl_c,
                        .find_new = find_new},
                       [&] { return tracking_with(segmenter.model()); });
  }();
  return py::dict("frames"_a = summary.frames, "computed"_a = summary.computed,
                  "newcomers"_a = summary.newcomers, "damaged"_a = summary.damaged.size());
}

py::dict label(const Segmenter& segmenter, const fs::path& folder, const fs::path& out,
               const std::optional<fs::path>& examples, const std::optional<fs::path>& images,
               const std::optional<fs::path>& finder, const std::string& format) {
  const LabelSummary summary = [&] {
    const py::gil_scoped_release unlocked;
    return label_files(folder, out, format,
                       {finder.value_or(""), examples.value_or(""), images.value_or(""),
                        heed_ctrl_c, [&] { return segmenter.model(); }});
  }();
  return py::dict("labelled"_a = summary.labelled, "computed"_a = summary.computed,
                  "animals"_a = summary.animals, "unreadable"_a = summary.unreadable.size());
}

std::vector<fs::path> made_by_people(const fs::path& folder, std::vector<fs::path> files) {
  const Output output(folder, {});
  std::erase_if(files, [&](const fs::path& file) {
    return !output.is_foreign(file.lexically_relative(folder));
  });
  return files;
}

}  // namespace

void bind_files(py::module_& module, ModelClass& model) {
  model.def("track_files", &track, "video"_a, "out"_a, py::kw_only(), "seeds"_a = py::tuple(),
            "format"_a = "", "find_new"_a = false, "step"_a = 1,
            "Does what `herdmask track` does, and returns its counts.");
  model.def("label_files", &label, "folder"_a, "out"_a, py::kw_only(), "examples"_a = py::none(),
            "images"_a = py::none(), "finder"_a = py::none(), "format"_a = "",
            "Does what `herdmask label` does, and returns its counts.");
  module.def("made_by_people", &made_by_people, "folder"_a, "files"_a);
  module.def("format_names", &format_names);
  module.def("has_image_extension", &has_image_extension, "path"_a);
  module.def("has_video_extension", &has_video_extension, "path"_a);
}

}  // namespace herdmask::python
