#pragma once

#include <filesystem>
#include <memory>

#include "cvat/job.h"
#include "media/frame_source.h"

namespace herdmask::cvat {

/// A job's frames under its task's numbers, fetched a chunk at a time into `scratch_file`. Chunks
/// are a hundredth of the traffic of single frames, which CVAT 2.14 also misnumbers.
class JobFrames final : public FrameSource {
 public:
  JobFrames(const Api& api, const Job& job, std::filesystem::path scratch_file);
  ~JobFrames() override;

  [[nodiscard]] int count() const override { return job_.last + 1; }
  [[nodiscard]] cv::Size size() const override { return job_.size; }
  [[nodiscard]] bool left_out(int index) const override { return !job_.has(index); }
  ContentKey key() override { return job_.key; }
  Image read(int index) override;

 private:
  void fetch(int chunk);

  const Api& api_;
  const Job& job_;
  std::filesystem::path file_;
  int chunk_ = -1;
  std::unique_ptr<FrameSource> video_;  ///< Null if the chunk is an archive of images.
};

}  // namespace herdmask::cvat
