#include "media/video_names.h"

#include <algorithm>
#include <array>

#include <strings.h>

namespace herdmask {

bool has_video_extension(const std::filesystem::path& path) {
  constexpr std::array known{".mp4",  ".m4v",  ".mov",  ".mkv",  ".webm", ".avi", ".mpg",
                             ".mpeg", ".ts",   ".mts",  ".m2ts", ".dav",  ".264", ".h264",
                             ".265",  ".h265", ".hevc", ".wmv",  ".asf",  ".flv", ".3gp",
                             ".mxf",  ".ogv",  ".dv",   ".ivf",  ".y4m"};
  const std::string extension = path.extension();
  return std::ranges::any_of(
      known, [&](const char* candidate) { return strcasecmp(candidate, extension.c_str()) == 0; });
}

}  // namespace herdmask
