#pragma once

#include <cstdio>
#include <memory>
#include <vector>

#include "common/content_key.h"
#include "engine/propagator.h"

namespace herdmask::annotator {

/// Tracked frames by number. They wait in a nameless file, as a video's length has no limit.
class FrameStore {
 public:
  FrameStore(int count, cv::Size size) : size_(size), places_(count) {}

  void put(const TrackedFrame& frame);
  /// None if the frame was never put.
  [[nodiscard]] std::vector<Animal> animals(int index) const;

 private:
  struct Place {
    long offset = 0;
    std::size_t length = 0;
    ContentKey key;
  };
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  cv::Size size_;
  std::vector<Place> places_;
  std::unique_ptr<std::FILE, Close> file_;
  long end_ = 0;
};

}  // namespace herdmask::annotator
