#include <chrono>

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "cli/tracker_options.h"
#include "common/error.h"
#include "formats/text.h"
#include "jobs/track_files.h"

namespace herdmask::cli {
namespace {

struct TrackCommand {
  TrackerOptions tracker;
  TrackFilesOptions files;
  std::vector<std::string> clicks;
  std::vector<std::string> boxes;
  bool json = false;
};

std::vector<cv::Point2f> points_of(const std::string& text, const std::string& option) {
  const std::vector<std::string_view> numbers = split(text, ",");
  if (numbers.empty() || numbers.size() % 2 != 0) {
    throw InputError("{} takes pairs of X,Y, not {:?}", option, text);
  }
  std::vector<cv::Point2f> points;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    points.emplace_back(parse_number(numbers[i], option), parse_number(numbers[i + 1], option));
  }
  return points;
}

std::vector<Prompt> prompts_of(const TrackCommand& command) {
  std::vector<Prompt> prompts;
  for (const std::string& text : command.clicks) {
    Prompt& prompt = prompts.emplace_back();
    for (const cv::Point2f point : points_of(text, "--click")) prompt.clicks.push_back({point});
  }
  for (const std::string& text : command.boxes) {
    const std::vector<cv::Point2f> corners = points_of(text, "--box");
    if (corners.size() != 2) throw InputError("--box takes X1,Y1,X2,Y2, not {:?}", text);
    prompts.push_back({.box = cv::Rect2f(corners[0], corners[1])});
  }
  return prompts;
}

void print_json(const TrackSummary& summary, double seconds) {
  using Report = nlohmann::ordered_json;
  Report report{
      {"frames", summary.frames},
      {"computed", summary.computed},
      {"seconds", seconds},
      {"newcomers", summary.newcomers},
      {"best_to_label", summary.best_to_label ? Report(*summary.best_to_label) : Report()},
      {"damaged", Report::array()},
      {"check", Report::array()}};
  for (const auto& [first, last] : summary.damaged) {
    report["damaged"].push_back({{"first", first}, {"last", last}});
  }
  for (const auto& [index, doubt, id] : summary.to_check) {
    report["check"].push_back({{"frame", index}, {"doubt", doubt}, {"id", id}});
  }
  fmt::print("{}\n", report.dump(2));
}

void print_text(const TrackSummary& summary, double seconds, bool finding) {
  fmt::print("Tracked {} frame{} in {:.1f} s{}\n", summary.frames, summary.frames == 1 ? "" : "s",
             seconds, summary.computed < summary.frames ? ", reusing saved work" : "");
  if (finding)
    fmt::print("Found {} animal{} without a seed\n", summary.newcomers,
               summary.newcomers == 1 ? "" : "s");
  if (summary.best_to_label) fmt::print("Best frame to label: {}\n", *summary.best_to_label);
  print_frames_to_check(summary);
}

void track(TrackCommand& command) {
  const auto start = std::chrono::steady_clock::now();
  command.files.pointed_out = prompts_of(command);
  command.files.progress = interruptible_progress_bar();
  const TrackSummary summary =
      track_files(command.files, [&] { return load_tracking(command.tracker); });
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (command.json) return print_json(summary, taken.count());
  print_text(summary, taken.count(), command.files.finds_new());
}

}  // namespace

void print_frames_to_check(const TrackSummary& summary) {
  if (summary.to_check.empty()) return;
  fmt::print("Most worth checking:\n{:>9} {:>6} {:>7}\n", "frame", "doubt", "animal");
  for (const auto& [index, doubt, id] : summary.to_check) {
    fmt::print("{:>9} {:>6.2f} {:>7}\n", index, doubt, id);
  }
}

void add_track(CLI::App& app) {
  const auto options = std::make_shared<TrackCommand>();
  TrackFilesOptions& files = options->files;
  CLI::App& command = *app.add_subcommand("track", "Follow animals through a video");
  const auto add_list = [&](const std::string& name, auto& list, const std::string& form,
                            const std::string& help) {
    return command.add_option(name, list, help + "; may be repeated")
        ->allow_extra_args(false)
        ->type_name(form)
        ->default_str("");
  };
  command.add_option("video", files.video, "A video, or a folder of frames")->required();
  add_list("--seed", files.seeds, "PATH", "Masks, polygons, boxes or points on any frames");
  add_list("--click", options->clicks, "X,Y[,X,Y...]", "Pixels on one more animal");
  add_list("--box", options->boxes, "X1,Y1,X2,Y2", "A box round one more animal");
  command.add_option("--seed-frame", files.seed_frame,
                     "The frame of --click, --box and a seed that names none (default: the first)");
  add_list("--label", files.labels, "NAME", "Track only the seed's animals with this label");
  command.add_flag(
      "--find-new", files.find_new,
      "Also track every other animal, as it comes into view; implied if nothing is seeded");
  add_list("--out", files.out, "PATH", "A folder, an annotation file or an overlay .mp4")
      ->required();
  add_format_option(command, files.format);
  command.add_option("--first", files.range.first, "The first frame to track, counted from 0");
  command.add_option("--last", files.range.last, "The last frame to track (default: the end)");
  command.add_option("--step", files.range.step, "Track only every Nth frame");
  command.add_flag("--json", options->json, "Print the summary as JSON");
  add_tracker_options(command, options->tracker);
  command.callback([options] { track(*options); });
}

}  // namespace herdmask::cli
