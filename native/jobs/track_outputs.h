#pragma once

#include <deque>
#include <map>
#include <memory>

#include "formats/output.h"
#include "formats/write.h"
#include "jobs/track_files.h"

namespace herdmask {

/// All that one tracking job writes.
class TrackOutputs {
 public:
  /// Writes nothing yet. Throws InputError for an output that will not do.
  TrackOutputs(const TrackFilesOptions& options, const FrameSource& frames);
  ~TrackOutputs();

  [[nodiscard]] const std::filesystem::path& state_folder() const { return state_folder_; }
  [[nodiscard]] const std::deque<AnnotationWriter>& annotations() const { return annotations_; }

  /// Takes each id's label, which may be empty. Throws InputError if a format cannot hold the ids.
  void expect(std::map<int, std::string> labels);

  /// Writes the job's frames on a thread of its own, while the next are tracked.
  void write_all(TrackJob& job);

 private:
  class Overlay;

  void add(const TrackedFrame& frame);

  std::deque<AnnotationWriter> annotations_;
  std::vector<std::unique_ptr<Overlay>> overlays_;
  std::filesystem::path state_folder_;
  std::map<int, std::string> labels_;
  std::string newcomers_label_;  ///< The seeds' label, if they all have the same.
};

}  // namespace herdmask
