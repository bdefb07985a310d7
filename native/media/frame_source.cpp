#include "media/frame_source.h"

#include <algorithm>
#include <ranges>

namespace herdmask {

double FrameSource::seconds(int index) const { return index / 25.0; }

int frame_at(const FrameSource& frames, double browser_seconds) {
  constexpr double rounding = 1e-6;
  const double seconds = browser_seconds - frames.start_seconds() + rounding;
  const auto numbers = std::views::iota(0, frames.count());
  const auto later = std::ranges::partition_point(
      numbers, [&](int index) { return frames.seconds(index) <= seconds; });
  return std::max(0, static_cast<int>(later - numbers.begin()) - 1);
}

std::unique_ptr<FrameSource> open_frames(const std::filesystem::path& path,
                                         const VideoOptions& options) {
  std::error_code ignored;  // open_video gives the reason.
  return std::filesystem::is_directory(path, ignored) ? open_frame_folder(path)
                                                      : open_video(path, options);
}

}  // namespace herdmask
