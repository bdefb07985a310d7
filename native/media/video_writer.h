#pragma once

#include <filesystem>
#include <memory>

#include "media/image.h"

namespace herdmask {

/// Writes H.264 in MP4, which every player and browser shows. An odd width or height gains a pixel.
class VideoWriter {
 public:
  VideoWriter(const std::filesystem::path& file, cv::Size size);
  ~VideoWriter();

  /// `seconds` is when the frame starts, on any clock: the first frame is moved to 0.
  void write(const Image& image, double seconds);
  /// The file is not playable until this returns.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask
