#pragma once

#include <filesystem>
#include <memory>

#include "label_studio/config.h"
#include "label_studio/media.h"
#include "media/frame_source.h"

namespace herdmask::label_studio {

/// A video as the editor steps through it: at the rate that the labelling config states, whatever
/// the file's own. Index 0 is the editor's frame 1.
class EditorFrames final : public FrameSource {
 public:
  /// Downloads the video to `file`. Decoders are given only local files, never addresses.
  EditorFrames(const Media& media, Media::Download download, const std::filesystem::path& file,
               double rate);

  [[nodiscard]] int count() const override;
  [[nodiscard]] cv::Size size() const override { return video_->size(); }
  [[nodiscard]] double seconds(int index) const override { return index / rate_; }
  ContentKey key() override;
  Image read(int index) override;

  [[nodiscard]] double duration() const;

 private:
  std::unique_ptr<FrameSource> video_;
  double rate_;
  int last_read_ = -1;
  Image last_image_;
};

/// The rate at which the editor steps through this task's video.
double frame_rate_of(const Object& video, const http::JsonView& data);

}  // namespace herdmask::label_studio
