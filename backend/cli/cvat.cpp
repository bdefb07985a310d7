#include <nlohmann/json.hpp>

#include "cli/label.h"
#include "cli/progress_bar.h"
#include "cli/server_jobs.h"
#include "cvat/label.h"
#include "cvat/track.h"
#include "jobs/load_model.h"

namespace herdmask::cli {
namespace {

/// Which jobs to work on.
struct Target {
  std::string url;
  std::vector<cvat::Id> jobs;
  std::vector<cvat::Id> tasks;
};

struct LabelJobsCommand : Target, LabelCommand {
  cvat::LabelOptions options{.state_root = home_folder() / "cvat"};
};

struct TrackCommand : Target {
  ModelOptions model;
  cvat::TrackSettings settings{.state_root = home_folder() / "cvat"};
  bool watch = false;
  std::string tag = "herdmask-track";
  double interval = 5;
};

std::vector<cvat::Id> jobs_of(const cvat::Api& api, const Target& command) {
  std::vector<cvat::Id> jobs = command.jobs;
  for (const cvat::Id task : command.tasks) {
    std::string path = fmt::format("/api/jobs?task_id={}&type=annotation&sort=id", task);
    // A list shows one workspace at a time.
    const Json about = api.get(fmt::format("/api/tasks/{}", task));
    if (find_member(about, "organization")) path += "&org_id=" + text_at(about, "organization");
    for (const Json& job : api.list(path)) jobs.push_back(integer_at(job, "id"));
  }
  if (jobs.empty()) throw InputError("Give a --job, or a --task that has jobs");
  return jobs;
}

void track(TrackCommand& command) {
  const cvat::Api api{http::Url(command.url)};
  const std::vector<cvat::Id> jobs = jobs_of(api, command);
  cvat::TrackSettings& settings = command.settings;
  settings.tracking = tracking_when_needed(command.model);
  settings.report = [](const std::string& outcome, const TrackSummary& summary) {
    fmt::print("{}\n", outcome);
    print_frames_to_check(summary);
    std::fflush(stdout);
  };
  if (command.watch) {
    settings.progress = progress_bar();
    cvat::watch_jobs(api, jobs, command.tag, std::chrono::duration<double>(command.interval),
                     settings);
  }
  settings.progress = interruptible_progress_bar();
  for_each_despite_failures(jobs, "jobs",
                            [&](cvat::Id job) { cvat::track_job(api, job, settings); });
}

void add_target_options(CLI::App& command, Target& target, std::vector<std::string>& labels,
                        std::filesystem::path& state_root) {
  command.footer("Signs in by CVAT_ACCESS_TOKEN, or by CVAT_USERNAME and CVAT_PASSWORD.");
  command.add_option("--url", target.url, "CVAT's address")->required();
  command.add_option("--job", target.jobs, "One or more jobs")->default_str("");
  command.add_option("--task", target.tasks, "Every job of these tasks")->default_str("");
  command.add_option("--label", labels, "Only animals with these labels")->default_str("");
  command.add_option("--state", state_root,
                     "Where the record of what was made, and backups, are kept");
}

void add_track_command(CLI::App& group) {
  const auto options = std::make_shared<TrackCommand>();
  CLI::App& command =
      *group.add_subcommand("track", "Follow the animals marked in a job through its frames");
  add_target_options(command, *options, options->settings.labels, options->settings.state_root);
  command.add_flag("--masks", options->settings.masks, "Add grouped masks, not polygon tracks");
  command.add_flag("--watch", options->watch, "Keep running, and track whenever a tag is saved");
  command.add_option("--tag", options->tag, "The label of that tag");
  command.add_option("--interval", options->interval, "Seconds between looks for it")
      ->check(CLI::Range(0.1, 3600.0));
  add_model_options(command, options->model);
  command.callback([options] { track(*options); });
}

void add_label_command(CLI::App& group) {
  const auto given = std::make_shared<LabelJobsCommand>();
  CLI::App& command =
      *group.add_subcommand("label", "Learn from a job's finished frames, and label the rest");
  add_target_options(command, *given, given->options.labels, given->options.state_root);
  command.add_flag("--masks", given->options.masks, "Add masks, not polygons");
  given->add_options(command);
  command.callback([given] {
    given->run([&](const LabelSettings& settings) {
      const cvat::Api api{http::Url(given->url)};
      return cvat::label_jobs(api, jobs_of(api, *given), given->options, settings);
    });
  });
}

}  // namespace

void add_cvat(CLI::App& app) {
  CLI::App& group =
      *app.add_subcommand("cvat", "Work on a CVAT server's jobs")->require_subcommand(1);
  add_track_command(group);
  add_label_command(group);
}

}  // namespace herdmask::cli
