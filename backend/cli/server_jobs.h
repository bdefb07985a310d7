#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "jobs/tracker.h"

// Shared by the commands that talk to CVAT and Label Studio.

namespace herdmask::cli {

void add_label_studio_url(CLI::App& command, std::string& url);

/// Adds --label-studio-public-url and --allow-host.
void add_reach_options(CLI::App& command, std::string& public_url, std::vector<std::string>& hosts);

/// Loads the model on the first call, so that bad input is refused without waiting for it.
std::function<Tracking()> tracking_when_needed(const ModelOptions& options);

/// One bad job or task does not hold up the rest: failures are logged, and thrown at the end.
void for_each_despite_failures(const std::vector<std::int64_t>& ids, std::string_view kind,
                               const std::function<void(std::int64_t)>& work);

}  // namespace herdmask::cli
