#include "jobs/evaluate_clicks.h"

#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "common/files.h"
#include "engine/segmenter.h"
#include "formats/json.h"
#include "formats/read.h"

namespace herdmask::cli {
namespace {

const std::map<std::string, ClickMode> modes{{"centre", ClickMode::centre},
                                             {"off-centre", ClickMode::off_centre},
                                             {"random", ClickMode::random}};

struct Options {
  ModelOptions model;
  std::vector<std::filesystem::path> data;
  std::string mode = "centre";
  std::uint64_t seed = 1;
  int every = 1;
  int skip = 0;
  std::filesystem::path plot;
  bool json = false;
};

std::vector<StoredImage> chosen_images(const std::filesystem::path& data, const Options& options) {
  const AnnotationSet set = read_dataset(data);
  std::vector<StoredImage> images;
  for (std::size_t i = options.skip; i < set.images.size(); i += options.every) {
    images.push_back(set.images[i]);
  }
  return images;
}

Json to_json(const std::string& name, const ClickScores& scores, const Options& options) {
  Json trials = Json::array();
  for (const ClickTrial& trial : scores.trials) {
    trials.push_back({{"image", trial.image}, {"id", trial.id}, {"iou", trial.iou}});
  }
  return {{"data", name},
          {"mode", options.mode},
          {"images", scores.images},
          {"animals", scores.trials.size()},
          {"iou_at_1", scores.mean_iou(1)},
          {"noc_85", scores.clicks_to(0.85)},
          {"noc_90", scores.clicks_to(0.9)},
          {"failures_85", scores.failures(0.85)},
          {"failures_90", scores.failures(0.9)},
          {"seconds_per_image", scores.image_seconds / scores.images},
          {"seconds_per_click", scores.seconds_per_click()},
          {"seconds_per_animal_90", scores.seconds_per_animal(0.9)},
          {"trials", std::move(trials)}};
}

std::string to_row(const std::string& name, const ClickScores& scores) {
  return fmt::format("{:16} {:7} {:6.3f} {:7.2f} {:7.2f} {:8} {:8.3f} {:8.4f} {:9.3f}", name,
                     scores.trials.size(), scores.mean_iou(1), scores.clicks_to(0.85),
                     scores.clicks_to(0.9), scores.failures(0.9),
                     scores.image_seconds / scores.images, scores.seconds_per_click(),
                     scores.seconds_per_animal(0.9));
}

void evaluate(const Options& options) {
  std::vector<std::vector<StoredImage>> sets;
  sets.reserve(options.data.size());
  for (const auto& data : options.data) sets.push_back(chosen_images(data, options));
  const auto model = load_model(options.model);
  // A segmenter for each image, so that no cache flatters the times of a repeated picture.
  const ClickModel click_model = [&](const Image& image) {
    const auto segmenter = std::make_shared<Segmenter>(model);
    return [segmenter, embedding = segmenter->embed(image)](const Prompt& prompt) {
      return segmenter->segment(*embedding, prompt).mask;
    };
  };

  std::string table =
      "data             animals  IoU@1  NoC@85  NoC@90  fail@90  s/image  s/click  s/animal\n";
  Plot plot{"Outlines by clicks", "Clicks", "Mean IoU"};
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const std::string name = name_of_data(options.data[i]);
    const ClickScores scores = evaluate_clicks(
        sets[i], click_model,
        {modes.at(options.mode), options.seed, !options.plot.empty(), progress_bar()});
    const std::string line = options.json ? to_text(to_json(name, scores, options))
                                          : std::exchange(table, "") + to_row(name, scores);
    fmt::println("{}", line);
    std::fflush(stdout);
    plot.lines.push_back(scores.curve(name));
  }
  if (!options.plot.empty()) write_file(options.plot, to_svg(plot));
}

}  // namespace

std::string name_of_data(const std::filesystem::path& data) {
  return (std::filesystem::absolute(data) / "").lexically_normal().parent_path().filename();
}

void add_evaluate_clicks(CLI::App& evaluate_command) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *evaluate_command.add_subcommand(
      "clicks", "Count the clicks that a simulated person needs to outline each animal");
  command.add_option("data", options->data, "Pictures with true masks, in any format that is read")
      ->required()
      ->default_str("");
  command.add_option("--mode", options->mode, "Where in an error the person clicks")
      ->check(CLI::IsMember(modes));
  command.add_option("--random-seed", options->seed, "For the off-centre and random modes");
  command.add_option("--every", options->every, "Take only every n-th image, in order of name")
      ->check(CLI::PositiveNumber);
  command.add_option("--skip", options->skip, "Leave out this many images at the start")
      ->check(CLI::NonNegativeNumber);
  command
      .add_option("--plot", options->plot,
                  "Draw IoU against clicks in this SVG file; every animal then gets 20 clicks")
      ->check(
          [](const std::string& name) { return name.ends_with(".svg") ? "" : "must end in .svg"; });
  command.add_flag("--json", options->json, "Print a line of JSON for each set, with every IoU");
  add_model_options(command, options->model);
  command.callback([options] { evaluate(*options); });
}

}  // namespace herdmask::cli
