#include "jobs/track.h"

#include <map>
#include <mutex>
#include <variant>

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "arrays.h"
#include "common/error.h"
#include "formats/read.h"
#include "module.h"

namespace herdmask::python {
namespace {

namespace fs = std::filesystem;

/// An array of ids, or a mask for each id.
using FrameSeed = std::variant<std::map<int, py::array>, py::array>;
using GivenSeeds = std::variant<std::map<int, FrameSeed>, fs::path>;

struct Frame {
  TrackedFrame tracked;
  double seconds = 0;
  cv::Size size;

  template <class Value>
  std::map<int, Value> by_id(const std::function<Value(const Animal&)>& value) const {
    std::map<int, Value> values;
    for (const Animal& animal : tracked.animals) values.emplace(animal.id, value(animal));
    return values;
  }

  [[nodiscard]] py::array_t<int> ids() const {
    py::array_t<int> array({size.height, size.width});
    cv::Mat1i ids(size.height, size.width, array.mutable_data());
    ids = 0;
    for (const Animal& animal : tracked.animals) {
      if (!animal.mask.empty()) ids(animal.mask.box()).setTo(animal.id, animal.mask.pixels());
    }
    return array;
  }
};

class Tracks {
 public:
  Tracks(std::unique_ptr<FrameSource> frames, Seeds seeds, Tracking tracking, TrackOptions options)
      : frames_(std::move(frames)),
        job_(std::in_place, *frames_, std::move(seeds), std::move(tracking), std::move(options)) {}

  Frame next() {
    const py::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    std::optional<TrackedFrame> frame;
    try {
      if (job_) frame = job_->next();
    } catch (...) {
      end();
      throw;
    }
    if (frame) return {*frame, frames_->seconds(frame->index), frames_->size()};
    end();
    throw py::stop_iteration();
  }

  void close() {
    const py::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    end();
  }

  TrackSummary summary() {
    const py::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    return job_ ? job_->summary() : summary_;
  }

 private:
  /// Frees the state folder for the next job without waiting for the garbage collector.
  void end() {
    if (job_) summary_ = job_->summary();
    job_.reset();
  }

  std::mutex mutex_;
  std::unique_ptr<FrameSource> frames_;
  std::optional<TrackJob> job_;
  TrackSummary summary_;
};

Seeds seeds_of(const std::map<int, FrameSeed>& given) {
  Seeds seeds;
  for (const auto& [frame, seed] : given) {
    if (const auto* masks = std::get_if<0>(&seed)) {
      for (const auto& [id, mask] : *masks) seeds.push_back({frame, id, {.mask = to_mask(mask)}});
    } else {
      for (const auto& animal : to_animals(std::get<1>(seed), "a seed").animals) {
        seeds.push_back({frame, animal.id, {.mask = animal.mask}});
      }
    }
  }
  return seeds;
}

std::unique_ptr<Tracks> track(const Segmenter& segmenter, const fs::path& video,
                              const std::optional<GivenSeeds>& given, bool find_new, int first,
                              std::optional<int> last, int step,
                              const std::optional<fs::path>& state) {
  const auto* file = given ? std::get_if<fs::path>(&*given) : nullptr;
  Seeds seeds = given && file == nullptr ? seeds_of(std::get<0>(*given)) : Seeds();
  const py::gil_scoped_release unlocked;
  auto frames = open_frames(video, {.progress = heed_ctrl_c});
  if (file != nullptr) {
    for (const AnnotatedImage& image : read_seeds(*file, *frames, video.filename())) {
      for (const auto& animal : image.animals)
        seeds.push_back({*image.frame, animal.id, animal.prompt()});
    }
  }
  return std::make_unique<Tracks>(
      std::move(frames), std::move(seeds), tracking_with(segmenter.model()),
      TrackOptions{
          {first, last, step}, state.value_or(fs::path()), heed_ctrl_c, find_new || !given});
}

}  // namespace

void bind_track(py::module_& module, ModelClass& model) {
  py::class_<Frame>(module, "Frame", "The animals on one frame.")
      .def_property_readonly(
          "index", [](const Frame& self) { return self.tracked.index; },
          "The frame's number, from 0.")
      .def_readonly("seconds", &Frame::seconds, "When it starts, counted from frame 0.")
      .def_property_readonly("ids", &Frame::ids, "Each pixel's animal, or 0.")
      .def_property_readonly(
          "scores", [](const Frame& self) { return self.by_id<float>(&Animal::score); },
          "By id, from 0 to 1.")
      .def_property_readonly(
          "origins",
          [](const Frame& self) {
            return self.by_id<std::string_view>(
                [](const Animal& animal) { return name_of(animal.origin); });
          },
          "By id: labelled, computed, carried or absent.")
      .def_property_readonly(
          "doubt", [](const Frame& self) { return self.tracked.doubt; },
          "How much a look would be worth, from 0 to 1.");

  py::class_<Tracks>(module, "Tracks",
                     "Frames in ascending order, each tracked when it is asked for.")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Tracks::next)
      .def("close", &Tracks::close, "Stops early, and frees the state folder for another job.")
      .def_property_readonly(
          "to_check",
          [](Tracks& self) {
            std::vector<int> numbers;
            for (const FrameToCheck& frame : self.summary().to_check)
              numbers.push_back(frame.index);
            return numbers;
          },
          "The frames so far that are most worth checking, ranked.")
      .def_property_readonly(
          "best_to_label", [](Tracks& self) { return self.summary().best_to_label; },
          "The unlabelled frame so far that would make the best seed, or None.")
      .def_property_readonly(
          "damaged",
          [](Tracks& self) {
            std::vector<std::pair<int, int>> spans;
            for (const auto& [first, last] : self.summary().damaged)
              spans.emplace_back(first, last);
            return spans;
          },
          "The first and last frame of each damaged stretch so far.");

  model.def(
      "track", &track, py::arg("video"), py::arg("seeds") = py::none(), py::kw_only(),
      py::arg("find_new") = false, py::arg("first") = 0, py::arg("last") = py::none(),
      py::arg("step") = 1, py::arg("state") = py::none(),
      "Follows animals both ways through a video or a folder of frames. `seeds` is a file, or "
      "gives for each labelled frame an array of ids or a mask for each id. With `find_new`, or "
      "with no seeds, every other animal gets a track too. With a `state` "
      "folder, a later call reuses all that its seeds leave unchanged.");
}

}  // namespace herdmask::python
