#include "jobs/evaluate_track.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "cli/tracker_options.h"

namespace herdmask::cli {
namespace {

using Report = nlohmann::ordered_json;

struct EvaluateTrackCommand {
  TrackerOptions tracker;
  TrackEvaluationOptions evaluation;
  bool json = false;
};

/// One video, or several with their animals pooled.
struct Row {
  Row(std::string name, std::span<const SequenceEvaluation> sequences) : name(std::move(name)) {
    std::vector<TrackScore> scores;
    double seconds = 0;
    int tracked = 0;
    for (const SequenceEvaluation& sequence : sequences) {
      for (const auto& [id, animal] : sequence.animals) scores.push_back(animal);
      frames += sequence.frames_scored;
      tracked += sequence.frames_tracked;
      seconds += sequence.seconds;
    }
    animals = scores.size();
    score = mean_score(scores);
    if (tracked > 0) seconds_per_frame = seconds / tracked;
  }

  std::string name;
  std::size_t animals = 0;
  int frames = 0;
  TrackScore score;
  std::optional<double> seconds_per_frame;
};

Report or_null(std::optional<double> value) { return value ? Report(*value) : Report(); }

Report report_of(const Statistics& measure) {
  return {{"mean", measure.mean}, {"recall", measure.recall}, {"decay", measure.decay}};
}

Report report_of(const TrackScore& score) {
  return {{"j_and_f", score.j_and_f()},
          {"j", report_of(score.j)},
          {"f", report_of(score.f)},
          {"t", or_null(score.t)},
          {"identity_switches", score.identity_switches}};
}

Report report_of(const Row& row) {
  Report report = report_of(row.score);
  report["frames_scored"] = row.frames;
  report["seconds_per_frame"] = or_null(row.seconds_per_frame);
  return report;
}

void print_json(std::span<const SequenceEvaluation> sequences) {
  Report report = report_of(Row("all", sequences));
  for (const SequenceEvaluation& sequence : sequences) {
    Report& entry = report["sequences"][sequence.name] =
        report_of(Row(sequence.name, {&sequence, 1}));
    for (const auto& [id, score] : sequence.animals)
      entry["animals"][std::to_string(id)] = report_of(score);
  }
  fmt::print("{}\n", report.dump(2, ' ', false, Report::error_handler_t::replace));
}

void print_table(std::span<const SequenceEvaluation> sequences) {
  std::vector<Row> rows;
  std::size_t width = 5;
  for (const SequenceEvaluation& sequence : sequences) {
    rows.emplace_back(sequence.name, std::span(&sequence, 1));
    width = std::max(width, sequence.name.size());
  }
  rows.emplace_back("all", sequences);
  fmt::print(
      "{:{}} animals frames   J&F      J recall decay      F recall decay     T switches s/frame\n",
      "video", width);
  const auto cells = [](const Statistics& measure) {
    return fmt::format("{:6.1f} {:6.1f} {:5.1f}", 100 * measure.mean, 100 * measure.recall,
                       100 * measure.decay);
  };
  for (const auto& [name, animals, frames, score, seconds] : rows) {
    fmt::print("{:{}} {:7} {:6} {:5.1f} {} {} {:>5} {:8} {:>7}\n", name, width, animals, frames,
               100 * score.j_and_f(), cells(score.j), cells(score.f),
               score.t ? fmt::format("{:.1f}", 100 * *score.t) : "-", score.identity_switches,
               seconds ? fmt::format("{:.3f}", *seconds) : "-");
  }
}

}  // namespace

void add_evaluate_track(CLI::App& evaluate) {
  const auto options = std::make_shared<EvaluateTrackCommand>();
  TrackEvaluationOptions& evaluation = options->evaluation;
  CLI::App& command = *evaluate.add_subcommand(
      "track", "Score tracks against annotated videos: J, F, T and identity switches");
  command.add_option("data", evaluation.data, "A folder with JPEGImages/NAME and Annotations/NAME")
      ->required();
  command.add_option("--sequence", evaluation.sequences, "Only this video; may be repeated")
      ->allow_extra_args(false)
      ->default_str("");
  command.add_option("--last", evaluation.last,
                     "The last frame to score (default: the last but one, as in DAVIS)");
  CLI::Option* out = command.add_option("--out", evaluation.out, "Also write the masks here");
  command
      .add_option("--predictions", evaluation.predictions,
                  "Score the masks in this folder's NAME/ instead of tracking")
      ->excludes(out);
  command.add_flag("--json", options->json, "Print JSON, with each animal's scores from 0 to 1");
  add_tracker_options(command, options->tracker);
  command.callback([options] {
    options->evaluation.progress = progress_bar();
    const auto sequences =
        evaluate_tracking(options->evaluation, [&] { return load_tracking(options->tracker); });
    (options->json ? print_json : print_table)(sequences);
  });
}

}  // namespace herdmask::cli
