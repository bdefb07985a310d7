#pragma once

#include <filesystem>
#include <vector>

namespace herdmask {

/// The images directly in a folder, in natural order, without hidden files.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

}  // namespace herdmask
