#pragma once

#include <string>
#include <vector>

#include "media/frame_source.h"

namespace herdmask {

/// A 64x48 video of 100 frames that has no pixels or, given names, a folder of such frames.
class MadeFrames final : public FrameSource {
 public:
  static inline const cv::Size frame_size{64, 48};

  explicit MadeFrames(std::vector<std::string> names = {}) : names_(std::move(names)) {}

  [[nodiscard]] int count() const override {
    return names_.empty() ? 100 : static_cast<int>(names_.size());
  }
  [[nodiscard]] cv::Size size() const override { return frame_size; }
  [[nodiscard]] double seconds(int index) const override { return index * 1001 / 30000.0; }
  [[nodiscard]] std::string file_name(int index) const override {
    return names_.empty() ? "" : names_.at(index);
  }
  ContentKey key() override { return {}; }
  Image read(int /*index*/) override { return {}; }

 private:
  std::vector<std::string> names_;
};

}  // namespace herdmask
