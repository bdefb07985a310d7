#include "cli/server_jobs.h"

#include <optional>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "common/environment.h"
#include "common/error.h"

namespace herdmask::cli {

void add_label_studio_url(CLI::App& command, std::string& url) {
  url = from_environment({"LABEL_STUDIO_URL", "LABEL_STUDIO_HOST"});
  command
      .add_option(
          "--label-studio-url", url,
          "Label Studio's address, if not LABEL_STUDIO_URL. The token is LABEL_STUDIO_API_KEY")
      ->default_str("");
}

void add_reach_options(CLI::App& command, std::string& public_url,
                       std::vector<std::string>& hosts) {
  command.add_option("--label-studio-public-url", public_url,
                     "Label Studio's address in browsers, if that is another");
  command
      .add_option("--allow-host", hosts,
                  "HOST or HOST:PORT on a private network that Label Studio's tasks may name")
      ->delimiter(',')
      ->default_str("");
}

std::function<Tracking()> tracking_when_needed(const ModelOptions& options) {
  return [options, tracking = std::optional<Tracking>()]() mutable {
    if (!tracking) tracking = tracking_with(load_model(options));
    return *tracking;
  };
}

void for_each_despite_failures(const std::vector<std::int64_t>& ids, std::string_view kind,
                               const std::function<void(std::int64_t)>& work) {
  std::vector<std::int64_t> failed;
  for (const std::int64_t id : ids) {
    try {
      work(id);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (ids.size() == 1) throw;
      spdlog::error("{}", error.what());
      failed.push_back(id);
    }
  }
  if (!failed.empty()) throw Error("These {} failed: {}", kind, fmt::join(failed, ", "));
}

}  // namespace herdmask::cli
