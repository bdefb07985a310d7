#include "jobs/train.h"

#include <iterator>
#include <numeric>
#include <ranges>

#include <fmt/ranges.h>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "common/files.h"
#include "jobs/examples.h"
#include "jobs/pretrain.h"

namespace herdmask::cli {
namespace {

template <class Options>
struct Arguments {
  std::vector<std::filesystem::path> data;
  ReadOptions reading;
  ModelOptions model;
  Options training;

  [[nodiscard]] std::vector<StoredImage> images() const {
    std::vector<StoredImage> all;
    for (const auto& path : data)
      all.append_range(read_dataset(path, reading).images | std::views::as_rvalue);
    return all;
  }
};

template <class Options>
CLI::App& add_command(CLI::App& train, const std::string& name, const std::string& help,
                      Arguments<Options>& arguments) {
  CLI::App& command = *train.add_subcommand(name, help);
  TrainingOptions& options = arguments.training;
  learn::Schedule& schedule = options.schedule;
  command.add_option("data", arguments.data, "Annotated images, in any format that is read")
      ->required();
  command.add_option("--images", arguments.reading.images,
                     "Where the pictures are, if not with the annotations");
  command.add_option("--out", options.out, "The weight file to write")->required();
  command.add_option("--steps", schedule.steps, "How many batches to learn from");
  command
      .add_option_function<double>(
          "--minutes", [&](double minutes) { schedule.seconds = 60 * minutes; },
          "Take fewer steps if need be, to end in this time")
      ->check(CLI::PositiveNumber);
  command.add_option("--batch", schedule.batch, "Samples in a batch")->check(CLI::Range(1, 4096));
  command.add_option("--rate", schedule.rate, "The peak learning rate");
  command
      .add_option("--weight-decay", schedule.weight_decay,
                  "How strongly weights are pulled to zero")
      ->check(CLI::Range(0.0, 1.0));
  command
      .add_option("--generated", options.generated,
                  "The share of scenes that are mosaics and pasted herds")
      ->check(CLI::Range(0.0, 1.0));
  command
      .add_option("--hold-out", options.most_held_out, "The most images to keep back for judging")
      ->check(CLI::NonNegativeNumber);
  command.add_option("--random-seed", schedule.seed,
                     "Runs with one seed and no time limit are alike");
  add_model_options(command, arguments.model);
  return command;
}

void print(const TrainingReport& report, const TrainingOptions& options) {
  const std::span losses = report.losses;
  const auto mean = [](auto part) { return std::reduce(part.begin(), part.end()) / part.size(); };
  const std::size_t few = losses.size() / 20 + 1;
  fmt::print("{} steps; the loss went from {:.3f} to {:.3f}\n", losses.size(),
             mean(losses.first(few)), mean(losses.last(few)));
  if (report.after) {
    fmt::print(
        "{} animals in {} held-out images:\n{:8}  IoU at one click  clicks to 85%  clicks to 90%  "
        "never 90%\n",
        report.after->trials.size(), report.after->images, "");
  }
  for (const auto& [name, scores] :
       {std::pair{"before", &report.before}, {"after", &report.after}}) {
    if (!*scores) continue;
    const ClickScores& row = **scores;
    fmt::print("{:8}  {:16.3f}  {:13.2f}  {:13.2f}  {:9}\n", name, row.mean_iou(1),
               row.clicks_to(0.85), row.clicks_to(0.9), row.failures(0.9));
  }
  if (report.worse()) fmt::print("It needs more clicks than the model that it started from.\n");
  fmt::print("{} {}\n", report.model || !report.worse() ? "Wrote" : "Kept the earlier",
             options.out.string());
}

void add_refiner(CLI::App& train) {
  const auto arguments = std::make_shared<Arguments<RefinerTrainingOptions>>();
  CLI::App& command = add_command(train, "refiner",
                                  "Adapt the refiner to a farm; use it with --refiner", *arguments);
  RefinerTrainingOptions& options = arguments->training;
  command
      .add_option("--scenes", options.scenes,
                  "How many go through the encoder; 0 is two for every 15 steps")
      ->check(CLI::NonNegativeNumber);
  command.add_flag("--from-scratch", options.from_scratch, "Start from random weights");

  command.callback([arguments, &options] {
    const auto images = arguments->images();
    const auto model = load_model(arguments->model);
    options.only_if_better = std::filesystem::exists(options.out);
    options.progress = interruptible_progress_bar();
    print(train_refiner(model, images, options), options);
  });
}

void add_ua_mhff(CLI::App& train) {
  const auto arguments = std::make_shared<Arguments<UaMhffTrainingOptions>>();
  CLI::App& command = add_command(
      train, "ua-mhff", "Train the goat paper's network, which needs no SAM; use it with --model",
      *arguments);
  for (const char* unused : {"--model", "--refiner"})
    command.remove_option(command.get_option(unused));
  UaMhffTrainingOptions& options = arguments->training;
  ua_mhff::NetworkConfig& network = options.network;
  command
      .add_option("--epochs", options.epochs, "Passes over the animals, unless --steps is given")
      ->check(CLI::Range(1e-3, 1e6));
  command.add_option("--size", network.side, "The side of a training square, in pixels");
  command.add_option("--width", network.backbone.width, "Multiplies every layer's channels");
  command.add_option("--depth", network.backbone.depth, "Blocks in Xception's middle flow");
  command.add_flag("!--no-mhff", network.multi_head, "Use DeepLabv3+'s own decoder");
  command.add_flag("!--no-ua", network.attention, "Leave the upsampling attention out");
  const auto* adamw =
      command.add_flag("--adamw", "Use AdamW, by default at a rate of 0.002: it suits short runs");
  command.callback([arguments, adamw, &command, &options] {
    if (adamw->count() > 0) {
      options.schedule.optimizer = learn::Optimizer::adamw;
      if (command.count("--rate") == 0) options.schedule.rate = 2e-3;
    }
    options.progress = interruptible_progress_bar();
    print(train_ua_mhff(arguments->model, arguments->images(), options), options);
  });
}

struct PretrainingArguments : Arguments<PretrainingOptions> {
  std::vector<std::filesystem::path> partly;

  [[nodiscard]] std::vector<StoredImage> all_images() const {
    std::vector<StoredImage> all = images();
    for (const auto& path : partly)
      std::ranges::transform(read_dataset(path, reading).images, std::back_inserter(all),
                             partly_labelled);
    return all;
  }
};

CLI::App& add_pretraining(CLI::App& train, const std::string& name, const std::string& help,
                          PretrainingArguments& arguments) {
  CLI::App& command = add_command(train, name, help, arguments);
  for (const char* unused : {"--hold-out", "--refiner"})
    command.remove_option(command.get_option(unused));
  PretrainingOptions& options = arguments.training;
  command.add_option("--from", options.start, "Weights to carry on from");
  command.add_option("--scenes", options.scenes, "How many to make; 0 is one for each step")
      ->check(CLI::Range(0, 10'000'000));
  command.add_option("--animals", options.animals, "The labels that count; others are background")
      ->delimiter(',');
  command.add_option("--partly-labelled", arguments.partly,
                     "More data, in which all that is not outlined is ignored");
  return command;
}

void learn_finder(const PretrainingArguments& arguments) {
  const PretrainingOptions& options = arguments.training;
  options.check();
  std::vector<MarkedImage> marked;
  for (const auto& path : arguments.data)
    marked.append_range(read_examples(path, arguments.reading) | std::views::as_rvalue);
  Segmenter segmenter(load_model(arguments.model));
  const Finder finder = load_finder(segmenter.model(), options.start)
                            .learn(segmenter, examples_of(segmenter, marked, options.progress),
                                   {.seed = options.schedule.seed, .progress = options.progress});
  write_file(options.out, finder.serialize());
  fmt::print("Learned to find: {}\nWrote {}\n", fmt::join(finder.labels(), ", "),
             options.out.string());
}

void add_finder(CLI::App& train) {
  const auto arguments = std::make_shared<PretrainingArguments>();
  CLI::App& command = add_pretraining(
      train, "finder", "Learn to find a farm's animals; use it with label --finder", *arguments);
  auto* pretrain = command.add_flag(
      "--pretrain", "Train a general head on thousands of animals, from random weights or --from");

  for (const char* name : {"--steps", "--minutes", "--batch", "--rate", "--weight-decay",
                           "--generated", "--scenes", "--animals", "--partly-labelled"}) {
    command.get_option(name)->needs(pretrain);
  }
  command.callback([arguments, pretrain] {
    PretrainingOptions& options = arguments->training;
    options.progress = interruptible_progress_bar();
    if (pretrain->count() == 0) return learn_finder(*arguments);
    const auto images = arguments->all_images();
    print(pretrain_finder(*load_model(arguments->model), images, options), options);
  });
}

void add_xception_fcn(CLI::App& train) {
  const auto arguments = std::make_shared<PretrainingArguments>();
  CLI::App& command = add_pretraining(
      train, "xception-fcn",
      "Pre-train the cattle paper's network, which needs no SAM; use it with track --model",
      *arguments);
  command.remove_option(command.get_option("--model"));
  PretrainingOptions& options = arguments->training;
  command.add_option("--width", options.width, "Multiplies every layer's channels")
      ->check(CLI::Range(0.01, 2.0))
      ->excludes("--from");
  command.callback([arguments, &options] {
    options.progress = interruptible_progress_bar();
    print(pretrain_xception_fcn(arguments->model, arguments->all_images(), options), options);
  });
}

}  // namespace

void add_train(CLI::App& app) {
  CLI::App& train =
      *app.add_subcommand("train", "Learn from annotated images")->require_subcommand(1);
  add_refiner(train);
  add_finder(train);
  add_ua_mhff(train);
  add_xception_fcn(train);
}

}  // namespace herdmask::cli
