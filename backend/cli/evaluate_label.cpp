#include "jobs/evaluate_label.h"

#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "formats/json.h"
#include "jobs/examples.h"

namespace herdmask::cli {
namespace {

struct Options {
  ModelOptions model;
  std::vector<std::filesystem::path> data;
  std::filesystem::path finder;
  std::vector<int> examples{0, 1, 5};
  LabelTrial trial;
  bool json = false;
};

Json to_json(const std::string& name, int examples, const LabelScores& scores) {
  Json draws = Json::array();
  for (const Matches& draw : scores.draws)
    draws.push_back({{"f1", draw.f1()}, {"matched", draw.matched}, {"found", draw.found}});
  return {{"data", name},
          {"examples", examples},
          {"images", scores.images},
          {"animals", scores.draws[0].expected},
          {"f1", scores.mean(&Matches::f1)},
          {"precision", scores.mean(&Matches::precision)},
          {"recall", scores.mean(&Matches::recall)},
          {"learn_seconds", scores.learn_seconds},
          {"seconds_per_encoded_image", scores.seconds_per_image},
          {"draws", std::move(draws)}};
}

std::string to_row(const std::string& name, int examples, const LabelScores& scores) {
  return fmt::format("{:16} {:7} {:9} {:6.3f} {:10.3f} {:7.3f} {:11.1f}", name,
                     scores.draws[0].expected, examples, scores.mean(&Matches::f1),
                     scores.mean(&Matches::precision), scores.mean(&Matches::recall),
                     scores.learn_seconds);
}

void evaluate(const Options& options) {
  std::vector<AnnotationSet> sets;
  sets.reserve(options.data.size());
  for (const auto& data : options.data) sets.push_back(read_dataset(data));
  const auto model = load_model(options.model);
  const Finder finder = load_finder(model, options.finder);
  std::string heading =
      "data             animals  examples     F1  precision  recall  s learning\n";
  for (std::size_t index = 0; index < sets.size(); ++index) {
    // Room for the embeddings of a small set, which every draw needs again.
    Segmenter segmenter(model, {.cache_bytes = std::size_t{1} << 30});
    const std::string name = name_of_data(options.data[index]);
    for (const int examples : options.examples) {
      LabelTrial trial = options.trial;
      trial.examples = examples;
      trial.progress = progress_bar();
      const LabelScores scores = evaluate_label(finder, segmenter, sets[index].images, trial);
      fmt::println("{}", options.json
                             ? to_text(to_json(name, examples, scores))
                             : std::exchange(heading, "") + to_row(name, examples, scores));
      std::fflush(stdout);
    }
  }
}

}  // namespace

void add_evaluate_label(CLI::App& evaluate_command) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *evaluate_command.add_subcommand(
      "label", "Score the animals found in every second image, with examples from the others");
  command.add_option("data", options->data, "Pictures with true masks, in any format that is read")
      ->required()
      ->default_str("");
  command
      .add_option("--shots", options->examples, "How many examples to learn from; a row for each")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::NonNegativeNumber);
  command.add_option("--draws", options->trial.draws, "How often the examples are drawn anew")
      ->check(CLI::Range(1, 1000));
  command.add_option("--random-seed", options->trial.seed, "For the draws");
  command.add_flag("!--no-pseudo-labels", options->trial.pseudo_labels,
                   "Learn from the examples alone");
  command.add_option("--finder", options->finder,
                     "One from `train finder`, in place of the built-in");
  command.add_flag("--json", options->json, "Print a line of JSON for each row, with every draw");
  add_model_options(command, options->model);
  command.callback([options] { evaluate(*options); });
}

}  // namespace herdmask::cli
