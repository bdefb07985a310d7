#pragma once

#include <filesystem>

namespace herdmask {

/// Whether the name ends as those of the videos that can be decoded do, in either case.
bool has_video_extension(const std::filesystem::path& path);

}  // namespace herdmask
