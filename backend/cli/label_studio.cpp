#include "cli/command.h"
#include "cli/progress_bar.h"
#include "cli/server_jobs.h"
#include "jobs/load_model.h"
#include "label_studio/project.h"

namespace herdmask::cli {
namespace {

struct TrackCommand {
  ModelOptions model;
  std::string url;
  std::string public_url;
  int project = 0;
  label_studio::TrackSettings settings{.state_root = home_folder() / "label-studio"};
};

void track(TrackCommand& command) {
  const auto api = std::make_shared<label_studio::Api>(http::Url(command.url),
                                                       label_studio::token_from_environment());
  if (!api->has_token()) throw InputError("Set LABEL_STUDIO_API_KEY to a personal access token");
  label_studio::TrackSettings& settings = command.settings;
  if (!command.public_url.empty()) settings.reach.public_url = http::Url(command.public_url);
  const label_studio::Project project(api, command.project);
  const std::vector<std::int64_t> tasks = project.tasks();

  settings.progress = interruptible_progress_bar();
  settings.tracking = tracking_when_needed(command.model);
  int tracked = 0;
  for_each_despite_failures(tasks, "tasks", [&](std::int64_t task) {
    if (!project.track(task, settings)) return;
    fmt::print("Task {}: stored a prediction\n", task);
    ++tracked;
  });
  fmt::print("Tracked {} of {} tasks; the rest are up to date or have no box\n", tracked,
             tasks.size());
}

}  // namespace

void add_label_studio(CLI::App& app) {
  const auto options = std::make_shared<TrackCommand>();
  CLI::App& group =
      *app.add_subcommand("label-studio", "Work on a Label Studio project")->require_subcommand(1);
  CLI::App& command =
      *group.add_subcommand("track", "Follow the boxes drawn on a project's videos");
  command.footer("Signs in by LABEL_STUDIO_API_KEY.");
  command.add_option("--url", options->url, "Label Studio's address")->required();
  command.add_option("--project", options->project, "The project's number")
      ->required()
      ->default_str("");
  add_reach_options(command, options->public_url, options->settings.reach.allowed_hosts);
  command.add_option("--state", options->settings.state_root, "Where work in progress is kept");
  add_model_options(command, options->model);
  command.callback([options] { track(*options); });
}

}  // namespace herdmask::cli
