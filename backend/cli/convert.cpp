#include <filesystem>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "formats/read.h"
#include "formats/write.h"

namespace herdmask::cli {
namespace {

struct ConvertOptions {
  std::filesystem::path in;
  std::filesystem::path out;
  std::filesystem::path images;
  std::filesystem::path frames;
  std::string format;
};

void convert(const ConvertOptions& options) {
  const Progress progress = interruptible_progress_bar();
  const auto frames =
      options.frames.empty() ? nullptr : open_frames(options.frames, {.progress = progress});
  const std::string video = options.frames.filename();
  const AnnotationSet set = read_annotations(options.in, {options.images, frames.get(), video});
  AnnotationWriter writer(options.out,
                          {options.format, set.labels, frames.get(), set.tracks, video});
  std::size_t animals = 0;
  for (int done = 0; const StoredImage& stored : set.images) {
    AnnotatedImage image = stored.read();
    animals += std::ranges::count_if(
        image.animals, [](const Animal& animal) { return animal.origin != Origin::absent; });
    writer.add(std::move(image));
    progress("Converting", ++done, std::ssize(set.images));
  }
  writer.finish();
  spdlog::info("Converted {} animal(s) on {} image(s) to {}", animals, set.images.size(),
               options.out.string());
}

}  // namespace

void add_format_option(CLI::App& command, std::string& format) {
  command.add_option(
      "--format", format,
      fmt::format("{}. By default it follows from the name of --out, and for a folder it is png",
                  fmt::join(format_names(), ", ")));
}

void add_convert(CLI::App& app) {
  const auto options = std::make_shared<ConvertOptions>();
  CLI::App& command = *app.add_subcommand("convert", "Write annotations in another format");
  command.add_option("annotations", options->in, "A file or folder in any format that is read")
      ->required();
  command.add_option("--out", options->out, "The file or folder to write")->required();
  add_format_option(command, options->format);
  command
      .add_option("--images", options->images, "The folder of pictures, if they are not close by")
      ->check(CLI::ExistingDirectory);
  command.add_option("--frames", options->frames,
                     "The video or folder of frames that they belong to: ids become tracks");
  command.callback([options] { convert(*options); });
}

}  // namespace herdmask::cli
