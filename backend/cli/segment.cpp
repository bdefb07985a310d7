#include <array>
#include <filesystem>

#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "common/error.h"
#include "engine/segmenter.h"
#include "formats/write.h"

namespace herdmask::cli {
namespace {

struct SegmentOptions {
  ModelOptions model;
  std::filesystem::path image;
  std::vector<std::array<float, 2>> positive;
  std::vector<std::array<float, 2>> negative;
  std::optional<std::array<float, 4>> box;
  std::filesystem::path out;
  std::string format;
  std::string label;
};

Prompt prompt_of(const SegmentOptions& options) {
  Prompt prompt;
  for (const auto& [x, y] : options.positive) prompt.clicks.push_back({{x, y}, true});
  for (const auto& [x, y] : options.negative) prompt.clicks.push_back({{x, y}, false});
  if (options.box) {
    const auto [x1, y1, x2, y2] = *options.box;
    prompt.box = cv::Rect2f(cv::Point2f(x1, y1), cv::Point2f(x2, y2));
  }
  return prompt;
}

void segment(const SegmentOptions& options) {
  if (options.positive.empty() && !options.box) {
    throw InputError("Point out the animal with --click X,Y or --box X1,Y1,X2,Y2");
  }
  const Image image = read_image(options.image);
  const Prompt prompt = prompt_of(options);
  prompt.check(image.size());
  AnnotationWriter writer(options.out, {.format = options.format});
  Segmenter segmenter(load_model(options.model));
  const Segmentation result = segmenter.segment(*segmenter.embed(image), prompt);
  const AnnotatedAnimal animal{{1, result.mask, result.score, Origin::computed}, options.label};
  writer.add(
      {{.name = options.image.filename(), .size = image.size(), .file = options.image}, {animal}});
  writer.finish();
  spdlog::info("Outlined {} pixels with a score of {:.2f} in {}", result.mask.area(), result.score,
               options.out.string());
}

}  // namespace

void add_segment(CLI::App& app) {
  const auto options = std::make_shared<SegmentOptions>();
  CLI::App& command = *app.add_subcommand("segment", "Outline one animal in an image");
  const auto add_numbers = [&](const std::string& name, auto& target, const std::string& form,
                               const std::string& help) {
    return command.add_option(name, target, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name(form)
        ->default_str("");
  };
  command.add_option("image", options->image, "The photo")->required();
  add_numbers("--click", options->positive, "X,Y", "A pixel on the animal; may be repeated");
  add_numbers("--not", options->negative, "X,Y", "A pixel that is not on it; may be repeated");
  add_numbers("--box", options->box, "X1,Y1,X2,Y2", "Two opposite corners of a box round it");
  command.add_option("--out", options->out, "The file to write")->required();
  add_format_option(command, options->format);
  command.add_option("--label", options->label, "The animal's label");
  add_model_options(command, options->model);
  command.callback([options] { segment(*options); });
}

}  // namespace herdmask::cli
