#pragma once

#include <filesystem>
#include <string>

#include "jobs/label.h"

namespace herdmask {

/// Labels the images in `folder` into `out`, in `format` or the one that its name implies. Those
/// among the examples are written as the person drew them. Where `out` has a file for each image,
/// one that a person made or changed is kept, and is an example too.
LabelSummary label_files(const std::filesystem::path& folder, const std::filesystem::path& out,
                         const std::string& format, const LabelSettings& settings);

}  // namespace herdmask
