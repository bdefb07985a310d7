#include "media/read_ahead.h"

#include <algorithm>
#include <future>

#include "common/channel.h"

namespace herdmask {
namespace {

/// A tracker takes frames in bursts, between its key frames.
std::size_t frames_ahead(cv::Size size) {
  constexpr double bytes = 48 << 20;
  return static_cast<std::size_t>(std::clamp(bytes / 3 / size.area(), 1.0, 8.0));
}

}  // namespace

struct ReadAhead::Run {
  Run(FrameSource& frames, std::span<const int> numbers)
      : images(frames_ahead(frames.size())),
        reader(std::async(std::launch::async, [this, &frames, numbers] {
          const Channel<Image>::Closer closer(images);
          for (const int index : numbers) {
            if (!images.send(frames.read(index))) break;
          }
        })) {}
  ~Run() { images.close(); }

  Channel<Image> images;
  std::future<void> reader;
};

ReadAhead::ReadAhead(FrameSource& frames) : frames_(frames) {}
ReadAhead::~ReadAhead() = default;

Image ReadAhead::read(std::span<const int> upcoming) {
  if (upcoming.data() != expected_.data() || upcoming.size() != expected_.size()) {
    run_.reset();  // The old reader must stop before the new one starts.
    run_ = std::make_unique<Run>(frames_, upcoming);
  }
  expected_ = {};
  std::optional<Image> image = run_->images.receive();
  if (!image) run_->reader.get();  // It stops early only by throwing.
  expected_ = upcoming.subspan(1);
  return image.value();
}

}  // namespace herdmask
