#include "media/ffmpeg.h"

#include <array>
#include <mutex>

namespace herdmask::ffmpeg {

void Free::operator()(AVFormatContext* container) const {
  if (container->iformat != nullptr) {
    avformat_close_input(&container);
  } else {
    avio_closep(&container->pb);
    avformat_free_context(container);
  }
}

std::string reason(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

std::string file_url(const std::filesystem::path& path) { return "file:" + path.string(); }

void silence() {
  static std::once_flag once;
  std::call_once(once, av_log_set_level, AV_LOG_QUIET);
}

}  // namespace herdmask::ffmpeg
