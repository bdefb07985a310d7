#pragma once

#include <filesystem>
#include <string>

#include "common/progress.h"

namespace herdmask {

/// Makes sure that `path` holds the file with this SHA-256, fetching it from `url` if it is not
/// there. An interrupted download resumes, and only a whole one ever appears at `path`.
void download(const std::string& url, const std::string& sha256, const std::filesystem::path& path,
              const Progress& progress);

}  // namespace herdmask
