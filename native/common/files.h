#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace herdmask {

/// Throws InputError with the path and the system's reason.
std::string read_file(const std::filesystem::path& path);

/// Writes beside `path`, flushes, then renames: a crash or a full disk leaves the old file whole.
/// Missing folders are created.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace herdmask
