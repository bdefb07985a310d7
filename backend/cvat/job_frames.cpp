#include "cvat/job_frames.h"

#include <opencv2/imgproc.hpp>

#include "common/files.h"
#include "formats/archive.h"

namespace herdmask::cvat {

JobFrames::JobFrames(const Api& api, const Job& job, std::filesystem::path scratch_file)
    : api_(api), job_(job), file_(std::move(scratch_file)) {}

JobFrames::~JobFrames() {
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

void JobFrames::fetch(int chunk) {
  chunk_ = -1;
  video_.reset();
  const std::string bytes =
      api_.get_bytes(fmt::format("/api/jobs/{}/data?type=chunk&{}={}&quality=original", job_.id,
                                 job_.has_own_chunks ? "index" : "number", chunk));
  write_file(file_, bytes);
  if (!bytes.starts_with("PK")) video_ = open_video(file_, {.force_bt601 = true});
  chunk_ = chunk;
}

Image JobFrames::read(int index) {
  const auto [chunk, place] =
      std::div(index - (job_.has_own_chunks ? job_.first : 0), job_.chunk_size);
  if (chunk != chunk_) fetch(chunk);
  if (video_ && place >= video_->count()) return {};
  Image image = video_ ? video_->read(place) : decode_image(unzip_entry(file_, place));
  const cv::Size size = job_.size_of(index);
  if (image.empty() || image.size() == size) return image;

  // CVAT stretches video of an odd width or height to the next even one.
  if (image.size() != cv::Size(size.width + size.width % 2, size.height + size.height % 2)) {
    throw InputError("Frame {} is {}x{}, but CVAT says that it is {}x{}", index, image.cols,
                     image.rows, size.width, size.height);
  }
  Image restored;
  cv::resize(image, restored, size);
  return restored;
}

}  // namespace herdmask::cvat
