#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "common/content_key.h"
#include "common/progress.h"
#include "media/image.h"

namespace herdmask {

/// Frames of one size, numbered from 0 in the order shown. One thread at a time may call read() or
/// key(); any thread may call the const methods meanwhile.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  [[nodiscard]] virtual int count() const = 0;
  /// Of the upright picture.
  [[nodiscard]] virtual cv::Size size() const = 0;
  /// When the frame starts, counted from frame 0. Unless overridden, at 25 frames a second.
  [[nodiscard]] virtual double seconds(int index) const;
  /// When frame 0 starts on a browser's clock, which is not always at 0.
  [[nodiscard]] virtual double start_seconds() const { return 0; }
  /// The file's name in a folder of frames. Empty in a video.
  [[nodiscard]] virtual std::string file_name(int /*index*/) const { return {}; }
  /// True of a frame that keeps its number but is not to be used, such as one deleted in CVAT.
  [[nodiscard]] virtual bool left_out(int /*index*/) const { return false; }

  /// Differs whenever the frames do, so that saved work is never applied to another video.
  virtual ContentKey key() = 0;
  /// A new image, or an empty one if the frame is damaged. The pixels do not depend on the order
  /// of reading. Going forwards or backwards in even steps is fast, and takes bounded memory.
  virtual Image read(int index) = 0;
};

/// The frame that a browser shows at this time: the last to start at or before it.
int frame_at(const FrameSource& frames, double browser_seconds);

struct VideoOptions {
  /// Takes colours as BT.601 whatever the file says, as CVAT does.
  bool force_bt601 = false;
  /// Called while the file is indexed.
  Progress progress;
};

/// Opens a local video file. Frames are numbered as in CVAT, and a damaged one keeps its number.
/// Throws InputError for anything else, playlists and addresses included.
std::unique_ptr<FrameSource> open_video(const std::filesystem::path& file,
                                        const VideoOptions& options = {});

/// Opens a folder's images in natural order: 2.jpg comes before 10.jpg.
std::unique_ptr<FrameSource> open_frame_folder(const std::filesystem::path& folder);

/// Opens a video or a folder, whichever `path` is.
std::unique_ptr<FrameSource> open_frames(const std::filesystem::path& path,
                                         const VideoOptions& options = {});

}  // namespace herdmask
