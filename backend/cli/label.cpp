#include "cli/label.h"

#include <chrono>

#include <fmt/ranges.h>

#include "cli/progress_bar.h"
#include "formats/json.h"
#include "jobs/label_files.h"

namespace herdmask::cli {
namespace {

struct FolderCommand : LabelCommand {
  std::filesystem::path folder;
  std::filesystem::path out;
  std::string format;
};

std::string counted(std::int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

void print_json(const LabelSummary& summary, double seconds) {
  std::vector<std::string> unreadable;
  std::vector<std::string> next;
  unreadable.reserve(summary.unreadable.size());
  next.reserve(summary.next.size());
  for (const auto& [name, cause] : summary.unreadable) {
    unreadable.push_back(
        fmt::format(R"({{"image": {}, "cause": {}}})", json_string(name), json_string(cause)));
  }
  for (const ImageInDoubt& image : summary.next) {
    next.push_back(
        fmt::format(R"({{"image": {}, "doubt": {:.3f}}})", json_string(image.name), image.doubt));
  }
  fmt::print(R"({{"examples": {}, "labelled": {}, "computed": {}, "animals": {}, )"
             R"("seconds": {:.2f}, "unreadable": [{}], "next": [{}]}})"
             "\n",
             summary.examples, summary.labelled, summary.computed, summary.animals, seconds,
             fmt::join(unreadable, ", "), fmt::join(next, ", "));
}

void print_text(const LabelSummary& summary, double seconds) {
  fmt::print("Found {} in {} from {} in {:.1f} s{}\n", counted(summary.animals, "animal"),
             counted(summary.labelled, "image"), counted(summary.examples, "example"), seconds,
             summary.computed < summary.labelled ? ", reusing saved work" : "");
  if (!summary.unreadable.empty()) fmt::print("Could not be read:\n");
  for (const auto& failure : summary.unreadable) fmt::print("  {}\n", failure.name);
  if (!summary.next.empty()) fmt::print("Most worth labelling next:\n{:>7}  image\n", "doubt");
  for (const ImageInDoubt& image : summary.next) {
    fmt::print("{:>7.2f}  {}\n", image.doubt, image.name);
  }
}

}  // namespace

void LabelCommand::add_options(CLI::App& command) {
  command.add_option("--examples", settings.examples,
                     "Annotations to learn from, in any format that is read");
  command
      .add_option("--images", settings.images,
                  "The folder of the examples' pictures, if they are not close by")
      ->check(CLI::ExistingDirectory);
  command.add_option("--finder", settings.finder, "A file from `train finder` to start from")
      ->check(CLI::ExistingFile);
  command.add_flag("--json", json, "Print the summary as JSON");
  add_model_options(command, model);
}

void LabelCommand::run(const std::function<LabelSummary(const LabelSettings&)>& job) {
  const auto start = std::chrono::steady_clock::now();
  settings.progress = interruptible_progress_bar();
  settings.model = [this] { return load_model(model); };
  const LabelSummary summary = job(settings);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  (json ? print_json : print_text)(summary, taken.count());
}

void add_label(CLI::App& app) {
  const auto options = std::make_shared<FolderCommand>();
  CLI::App& command = *app.add_subcommand("label", "Find and outline every animal in many images");
  command.add_option("folder", options->folder, "The images")->required();
  command.add_option("--out", options->out, "A folder or an annotation file")->required();
  add_format_option(command, options->format);
  options->add_options(command);
  command.callback([options] {
    options->run([&](const LabelSettings& settings) {
      return label_files(options->folder, options->out, options->format, settings);
    });
  });
}

}  // namespace herdmask::cli
