#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/track.h"

namespace herdmask {

/// What `format` takes beside the formats of annotations.
inline constexpr std::string_view overlay_format = "overlay";

struct TrackFilesOptions {
  std::filesystem::path video;  ///< Or a folder of frames.
  /// In any format that is read. Where two label one animal on one frame, the later counts.
  std::vector<std::filesystem::path> seeds;
  /// If not empty, only the seeds' animals with these labels are tracked.
  std::vector<std::string> labels;
  /// Further animals, one for each prompt.
  std::vector<Prompt> pointed_out;
  /// The frame of `pointed_out`, and of a seed file that names none.
  std::optional<int> seed_frame;
  FrameRange range;
  /// Annotation files or folders, or an overlay if the name ends in .mp4. The job's state is kept
  /// with the first.
  std::vector<std::filesystem::path> out;
  std::string format;  ///< Of the first output; see WriteOptions.
  Progress progress;
  bool find_new = false;  ///< See TrackOptions.

  [[nodiscard]] bool unseeded() const { return seeds.empty() && pointed_out.empty(); }
  [[nodiscard]] bool finds_new() const { return find_new || unseeded(); }
};

/// Tracks from seed files to output files. A frame's file that a person changed in an output folder
/// is kept, and corrects the tracks. `load` is called only once all input has passed its checks.
TrackSummary track_files(const TrackFilesOptions& options, const std::function<Tracking()>& load);

}  // namespace herdmask
