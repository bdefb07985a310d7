#include "annotator/clip.h"

#include <algorithm>

#include "formats/names.h"

namespace herdmask::annotator {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

std::string stem_of(int frame) { return fmt::format("{:05}", frame); }

}  // namespace

Clip::Clip(const Folder& folder, Item video, Inference& inference)
    : folder_(folder),
      video_(std::move(video)),
      inference_(inference),
      frames_(open_video(folder.file(video_.name))),
      store_(frames_->count(), frames_->size()) {
  read_labels();
  if (fs::exists(state_folder())) track();
}

fs::path Clip::state_folder() const {
  const fs::path name = fs::path(video_.labels) / ".herdmask-track";
  fs::path real = folder_.reach(name);
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(real, missing)) {
    std::ignore = folder_.reach(name / entry.path().filename());
  }
  return real;
}

Image Clip::read(int frame) {
  // A frame is asked for twice in a row: to be shown, and to be encoded.
  const std::lock_guard lock(reading_);
  if (frame != last_read_) last_image_ = frames_->read(frame);
  last_read_ = frame;
  return last_image_;
}

Sheet Clip::sheet(int frame) const {
  if (frame < 0 || frame >= frames_->count()) {
    throw InputError("{} has frames 0 to {}, not {}", video_.name, frames_->count() - 1, frame);
  }
  const std::string stem = fmt::format("{}/{}", video_.labels, stem_of(frame));
  return {folder_, stem + ".json", {stem + ".jpg", frame, frames_->size()}};
}

void Clip::read_labels() {
  decltype(labels_) labels;
  for (const fs::path& file : list_files(folder_.reach(video_.labels), false)) {
    const std::optional<int> frame = frame_in_name(file.stem());
    if (!frame || file.filename() != stem_of(*frame) + ".json") continue;
    std::vector<AnnotatedAnimal> animals = sheet(*frame).annotated().animals;
    if (std::ranges::any_of(animals, &AnnotatedAnimal::anonymous)) {
      throw InputError("{}: each animal needs a group_id of its own, from 1", file.string());
    }
    if (!animals.empty()) labels[*frame] = std::move(animals);
  }
  labels_ = std::move(labels);
}

std::string Clip::save(int frame, std::span<const EditedAnimal> animals,
                       const std::string& revision) {
  const std::lock_guard lock(mutex_);
  std::string saved = sheet(frame).save(animals, revision);
  const auto rename = [&](AnnotatedAnimal& other) {
    const auto same = std::ranges::find(animals, other.id, &Animal::id);
    if (same == animals.end() || same->polygons.empty() || other.origin == Origin::absent)
      return false;
    return std::exchange(other.label, same->label) != same->label;
  };
  for (auto& [other, known] : labels_) {
    if (other == frame || std::ranges::count_if(known, rename) == 0) continue;
    Sheet::Content content = sheet(other).read();
    std::ranges::for_each(content.animals, rename);
    sheet(other).save(content.animals, content.revision);
  }
  read_labels();
  timeline_.reached = 0;
  if (timeline_.following) restart();
  return saved;
}

std::vector<AnnotatedAnimal> Clip::tracked_locked(int frame) const {
  std::map<int, std::string> names;
  for (const auto& [other, animals] : labels_) {
    for (const AnnotatedAnimal& animal : animals) {
      if (other != frame && animal.origin != Origin::absent) names.emplace(animal.id, animal.label);
    }
  }
  const std::vector<Animal> stored = store_.animals(frame);
  std::vector<AnnotatedAnimal> animals;
  for (const auto& [id, label] : names) {
    const auto found = std::ranges::find(stored, id, &Animal::id);
    animals.push_back(
        {found != stored.end() ? *found : Animal{id, Mask(frames_->size()), 0, Origin::absent},
         label});
  }
  return animals;
}

std::vector<AnnotatedAnimal> Clip::tracked(int frame) const {
  const std::lock_guard lock(mutex_);
  return tracked_locked(frame);
}

AnnotatedImage Clip::result(int frame) const {
  const std::lock_guard lock(mutex_);
  AnnotatedImage image{{.frame = frame, .size = frames_->size()}};
  if (const auto own = labels_.find(frame); own != labels_.end()) image.animals = own->second;
  if (frame >= timeline_.reached) return image;
  for (AnnotatedAnimal& animal : tracked_locked(frame)) {
    const auto own = std::ranges::find(image.animals, animal.id, &Animal::id);
    if (own == image.animals.end()) {
      image.animals.push_back(std::move(animal));
    } else if (own->origin == Origin::absent) {
      own->label = animal.label;
    }
  }
  std::ranges::sort(image.animals, {}, &Animal::id);
  return image;
}

Timeline Clip::timeline() const {
  const std::lock_guard lock(mutex_);
  Timeline timeline = timeline_;
  for (const auto& [frame, animals] : labels_) timeline.labelled.push_back(frame);
  return timeline;
}

void Clip::track() {
  const std::lock_guard lock(mutex_);
  read_labels();
  restart();
}

void Clip::pause() {
  const std::lock_guard lock(mutex_);
  worker_.request_stop();
  timeline_.following = timeline_.running = false;
}

void Clip::note_click() {
  const std::lock_guard lock(mutex_);
  held_until_ = Clock::now() + std::chrono::seconds(3);
}

bool Clip::is_held() const {
  const std::lock_guard lock(mutex_);
  return Clock::now() < held_until_;
}

void Clip::restart() {
  held_until_ = {};
  Seeds seeds;
  for (const auto& [frame, animals] : labels_) {
    for (const AnnotatedAnimal& animal : animals)
      seeds.push_back({frame, animal.id, animal.prompt()});
  }
  worker_.request_stop();
  if (std::ranges::all_of(seeds, &Seed::says_absent)) {
    timeline_ = {};
    return;
  }
  timeline_ = {.following = true, .running = true, .known = timeline_.known};
  // The job before has to give up the state folder first, which no request should wait for.
  worker_ = std::jthread([this, seeds = std::move(seeds),
                          before = std::move(worker_)](const std::stop_token& stop) mutable {
    if (before.joinable()) before.join();
    std::string error;
    try {
      if (!stop.stop_requested()) follow(seeds, stop);
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    const std::lock_guard lock(mutex_);
    if (stop.stop_requested()) return;
    timeline_.running = false;
    timeline_.error = error;
  });
}

void Clip::follow(const Seeds& seeds, const std::stop_token& stop) {
  const auto report = [&](const auto& change) {
    const std::lock_guard lock(mutex_);
    if (!stop.stop_requested()) change();
  };
  const auto progress = [&](std::string_view, std::int64_t done, std::int64_t total) {
    inference_.between_steps();
    if (stop.stop_requested()) throw Cancelled("Tracking was stopped");
    report([&] { std::tie(timeline_.done, timeline_.total) = std::pair(done, total); });
  };
  if (!job_frames_) job_frames_ = open_video(folder_.file(video_.name));
  TrackJob job(*job_frames_, seeds, tracking_with(inference_.model()),
               {.state_folder = state_folder(), .progress = progress});

  // A frame at a time, so that other long work gets its turns.
  for (auto summed = Clock::now();;) {
    while (is_held() && !stop.stop_requested())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::optional<TrackedFrame> frame;
    inference_.run(http::Priority::long_job, [&](Segmenter&) { frame = job.next(); });
    report([&] {
      if (frame) store_.put(*frame);
      timeline_.reached = frame ? frame->index + 1 : frames_->count();
      timeline_.known = std::max(timeline_.known, timeline_.reached);
      if (frame && Clock::now() - summed < std::chrono::seconds(2)) return;
      timeline_.summary = job.summary();
      summed = Clock::now();
    });
    if (!frame) return;
  }
}

}  // namespace herdmask::annotator
