#include "jobs/track_outputs.h"

#include <algorithm>
#include <fstream>
#include <future>
#include <set>

#include "common/channel.h"
#include "common/error.h"
#include "formats/names.h"
#include "jobs/state_folder.h"
#include "media/overlay.h"
#include "media/video_writer.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t frames_waiting = 16;

fs::path resolved(const fs::path& path) {
  return (fs::weakly_canonical(fs::absolute(path)) / "").parent_path();
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path way = resolved(path).lexically_relative(resolved(folder));
  return !way.empty() && *way.begin() != "..";
}

/// The file, or the folder with a file for each frame.
fs::path place_of(const Output& output) { return resolved(output.folder() / output.only_file()); }

void check_apart_from_input(const Output& output, const TrackFilesOptions& options,
                            bool is_overlay) {
  const fs::path place = place_of(output);
  if (output.single() && place == resolved(options.video)) {
    throw InputError("{} is the video itself: write elsewhere", options.video.string());
  }
  for (const fs::path& seed : options.seeds) {
    const bool is_seed = place == resolved(seed);
    if (is_seed && output.single()) {
      throw InputError("{} is the seed, so it is not replaced: write elsewhere", seed.string());
    }
    if (!is_seed && !is_overlay && lies_in(place, seed)) {
      throw InputError(
          "The output lies in the seed folder {}, where the next run would take it "
          "for seeds: write elsewhere",
          seed.string());
    }
  }
}

}  // namespace

/// The video with the tracks drawn on it. It decodes the frames again, as most come from saved
/// results when a job resumes.
class TrackOutputs::Overlay {
 public:
  Overlay(const fs::path& file, fs::path video)
      : output_(file.parent_path(), file.filename()), video_(std::move(video)) {}
  ~Overlay() {
    std::error_code ignored;
    if (frames_) fs::remove(draft_, ignored);
  }

  [[nodiscard]] const Output& output() const { return output_; }

  /// In the job's own folder, what a killed job left is simply written over.
  void draft_in(const fs::path& folder) { draft_ = folder / ("draft-" + output_.only_file()); }

  void add(const TrackedFrame& frame) {
    if (!frames_) {
      frames_ = open_frames(video_);
      writer_.emplace(draft_, frames_->size());
    }
    Image image = frames_->read(frame.index);
    if (image.empty()) return;
    draw_overlay(image, frame.animals, fmt::format("frame {}", frame.index));
    writer_->write(image, frames_->seconds(frame.index));
  }

  void finish() {
    writer_.value().finish();
    output_.save(output_.only_file(), [&](const Sink& sink) {
      std::ifstream draft(draft_, std::ios::binary);
      for (std::string block(1 << 16, '\0'); draft;) {
        draft.read(block.data(), std::ssize(block));
        sink({block.data(), static_cast<std::size_t>(draft.gcount())});
      }
      if (!draft.eof()) throw Error("Cannot read {}", draft_.string());
    });
  }

 private:
  Output output_;
  fs::path video_;
  fs::path draft_;
  std::unique_ptr<FrameSource> frames_;
  std::optional<VideoWriter> writer_;
};

TrackOutputs::TrackOutputs(const TrackFilesOptions& options, const FrameSource& frames) {
  std::set<fs::path> places;
  for (const fs::path& path : options.out) {
    const bool first = places.empty();
    const std::string format = first ? options.format : "";
    const bool is_overlay =
        format == overlay_format || (format.empty() && extension_of(path) == ".mp4");
    if (is_overlay) {
      overlays_.push_back(std::make_unique<Overlay>(path, options.video));
    } else {
      annotations_.emplace_back(
          path,
          WriteOptions{.format = format, .frames = &frames, .video = options.video.filename()});
    }
    const Output& output = is_overlay ? overlays_.back()->output() : annotations_.back().output();
    check_apart_from_input(output, options, is_overlay);
    if (!output.single() && place_of(output) == resolved(options.video) &&
        has_image_extension(annotations_.back().file_for(0))) {
      throw InputError("{} holds the frames, and masks would be taken for more: write elsewhere",
                       path.string());
    }
    if (!places.insert(place_of(output)).second)
      throw InputError("{} is an output twice", path.string());
    if (first) {
      state_folder_ =
          output.folder() / (".herdmask-track" + (output.single() ? "-" + output.only_file() : ""));
    }
  }
  for (const auto& overlay : overlays_) overlay->draft_in(state_folder_);
}

TrackOutputs::~TrackOutputs() = default;

void TrackOutputs::expect(std::map<int, std::string> labels) {
  labels_ = std::move(labels);
  if (labels_.empty()) return;
  const auto& [highest, label] = *labels_.rbegin();
  for (const AnnotationWriter& writer : annotations_) writer.check_id(highest);
  if (std::ranges::all_of(labels_, [&](const auto& other) { return other.second == label; }))
    newcomers_label_ = label;
}

void TrackOutputs::add(const TrackedFrame& frame) {
  AnnotatedImage image{{.frame = frame.index}};
  for (const Animal& animal : frame.animals) {
    const auto seeded = labels_.find(animal.id);
    image.animals.push_back({animal, seeded == labels_.end() ? newcomers_label_ : seeded->second});
  }
  for (AnnotationWriter& writer : annotations_) writer.add(image);
  for (const auto& overlay : overlays_) overlay->add(frame);
}

void TrackOutputs::write_all(TrackJob& job) {
  // The job's lock shows that no other is writing here, so any draft is a killed one's.
  if (state_folder_.filename() == ".herdmask-track")
    remove_files(state_folder_.parent_path(), is_draft);

  Channel<TrackedFrame> frames(frames_waiting);
  std::future<void> writing = std::async(std::launch::async, [&] {
    const Channel<TrackedFrame>::Closer closer(frames);
    while (const auto frame = frames.receive()) add(*frame);
  });
  {
    const Channel<TrackedFrame>::Closer closer(frames);
    for (auto frame = job.next(); frame && frames.send(std::move(*frame));) frame = job.next();
  }
  writing.get();
  for (AnnotationWriter& writer : annotations_) writer.finish();
  for (const auto& overlay : overlays_) overlay->finish();
}

}  // namespace herdmask
