#pragma once

#include <filesystem>

#include "label_studio/pages.h"

namespace herdmask::label_studio {

/// Learns from a project's annotations, and stores a prediction on every task that has none, in
/// place of any earlier one of ours. Annotations are only read. It goes through the API, and so has
/// no time limit. After a failure, calling it again finishes the work.
LabelSummary label_project(const Downloader& downloader, int project,
                           const std::filesystem::path& state_root, const LabelSettings& settings);

}  // namespace herdmask::label_studio
