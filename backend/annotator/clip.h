#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "annotator/frame_store.h"
#include "annotator/sheet.h"
#include "inference/inference.h"
#include "jobs/track.h"

namespace herdmask::annotator {

struct Timeline {
  /// Whether the tracks follow each change of the labels. They do from track() to pause().
  bool following = false;
  bool running = false;
  int reached = 0;        ///< Frames before this one are tracked from the labels as they are now.
  int known = 0;          ///< Frames before this one have been tracked, perhaps from older labels.
  std::int64_t done = 0;  ///< Of the job's steps, in both directions.
  std::int64_t total = 0;
  std::vector<int> labelled;
  TrackSummary summary;
  std::string error;
};

/// One video, with the frames that a person labelled and the tracks that follow from them. Any
/// thread may use it.
class Clip {
 public:
  /// Takes up tracking again if the video has saved work. Throws InputError if it is unreadable.
  Clip(const Folder& folder, Item video, Inference& inference);

  [[nodiscard]] const Item& item() const { return video_; }
  /// Only its const methods may be used.
  [[nodiscard]] const FrameSource& frames() const { return *frames_; }
  /// Empty if the frame is damaged.
  Image read(int frame);

  /// Throws InputError if there is no such frame.
  [[nodiscard]] Sheet sheet(int frame) const;
  /// As Sheet::save. An animal's label holds on all frames, so a new one is written to them all.
  std::string save(int frame, std::span<const EditedAnimal> animals, const std::string& revision);

  /// Every animal of the video as it was last tracked on this frame, with an empty mask if it was
  /// not. Left out are those that no other frame has a label of.
  [[nodiscard]] std::vector<AnnotatedAnimal> tracked(int frame) const;
  /// The frame's own labels, and the other animals' tracks if they are up to date.
  [[nodiscard]] AnnotatedImage result(int frame) const;
  [[nodiscard]] Timeline timeline() const;

  void track();
  void pause();
  /// Holds tracking back for a moment. Its steps would delay a correction's further clicks, and
  /// saving the correction makes them void.
  void note_click();

 private:
  void read_labels();
  void restart();
  void follow(const Seeds& seeds, const std::stop_token& stop);
  [[nodiscard]] bool is_held() const;
  [[nodiscard]] std::filesystem::path state_folder() const;
  [[nodiscard]] std::vector<AnnotatedAnimal> tracked_locked(int frame) const;

  const Folder& folder_;
  Item video_;
  Inference& inference_;
  std::unique_ptr<FrameSource> frames_;
  std::mutex reading_;
  int last_read_ = -1;
  Image last_image_;

  mutable std::mutex mutex_;
  std::map<int, std::vector<AnnotatedAnimal>> labels_;
  Timeline timeline_;
  std::chrono::steady_clock::time_point held_until_;
  FrameStore store_;
  std::unique_ptr<FrameSource> job_frames_;  ///< The worker's alone.
  std::jthread worker_;
};

}  // namespace herdmask::annotator
