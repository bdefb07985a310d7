#include "cli/label.h"
#include "cli/progress_bar.h"
#include "cli/server_jobs.h"
#include "jobs/load_model.h"
#include "label_studio/label.h"
#include "label_studio/project.h"

namespace herdmask::cli {
namespace {

/// Which project to work on, and how to reach its files.
struct Target {
  std::string url;
  std::string public_url;
  std::vector<std::string> allowed_hosts;
  int project = 0;
  std::filesystem::path state_root = home_folder() / "label-studio";

  void add_target_options(CLI::App& command) {
    command.footer("Signs in by LABEL_STUDIO_API_KEY.");
    command.add_option("--url", url, "Label Studio's address")->required();
    command.add_option("--project", project, "The project's number")->required()->default_str("");
    add_reach_options(command, public_url, allowed_hosts);
    command.add_option("--state", state_root, "Where work in progress is kept");
  }

  [[nodiscard]] label_studio::Downloader connect() const {
    const auto api =
        std::make_shared<label_studio::Api>(http::Url(url), label_studio::token_from_environment());
    if (!api->has_token()) throw InputError("Set LABEL_STUDIO_API_KEY to a personal access token");
    label_studio::Reach reach{.allowed_hosts = allowed_hosts};
    if (!public_url.empty()) reach.public_url = http::Url(public_url);
    return {api, reach};
  }
};

struct TrackCommand : Target {
  ModelOptions model;
};

struct LabelProjectCommand : Target, LabelCommand {};

void track(const TrackCommand& command) {
  const label_studio::Downloader studio = command.connect();
  label_studio::TrackSettings settings{studio.reach, command.state_root};
  const label_studio::Project project(studio.api, command.project);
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
  CLI::App& group =
      *app.add_subcommand("label-studio", "Work on a Label Studio project")->require_subcommand(1);

  const auto tracking = std::make_shared<TrackCommand>();
  CLI::App& track_command =
      *group.add_subcommand("track", "Follow the boxes drawn on a project's videos");
  tracking->add_target_options(track_command);
  add_model_options(track_command, tracking->model);
  track_command.callback([tracking] { track(*tracking); });

  const auto labelling = std::make_shared<LabelProjectCommand>();
  CLI::App& label_command =
      *group.add_subcommand("label", "Learn from a project's annotations, and predict the rest");
  labelling->add_target_options(label_command);
  labelling->add_options(label_command);
  label_command.callback([labelling] {
    labelling->run([&](const LabelSettings& settings) {
      return label_studio::label_project(labelling->connect(), labelling->project,
                                         labelling->state_root, settings);
    });
  });
}

}  // namespace herdmask::cli
