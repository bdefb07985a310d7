#include "jobs/train.h"

#include <cmath>

#include <spdlog/spdlog.h>

#include "common/error.h"
#include "common/files.h"
#include "engine/segmenter.h"
#include "engine/ua_mhff_training.h"
#include "jobs/training_data.h"

namespace herdmask {
namespace {

std::optional<ClickScores> judge(const std::shared_ptr<const Model>& model, Segmenter& encoder,
                                 const TrainingData& data, const Progress& progress) {
  if (data.held_out.empty()) return {};
  Segmenter segmenter(model, {.cache_bytes = std::size_t{64} << 20});
  const auto outliner = [&](const Image& image) -> Outliner {
    return [&, embedding = encoder.embed(image)](const Prompt& prompt) {
      return segmenter.segment(*embedding, prompt).mask;
    };
  };
  return evaluate_clicks(data.held_out, outliner, {.progress = progress});
}

void finish(const TrainingReport& report, const TrainingOptions& options) {
  if (report.after) {
    Plot plot{"Held-out animals", "clicks", "mean IoU", {report.after->curve("after training")}};
    if (report.before) plot.lines.push_back(report.before->curve("before"));
    write_file(std::filesystem::path(options.out).replace_extension(".svg"), to_svg(plot));
  }
  std::filesystem::remove(options.checkpoint());
}

}  // namespace

std::filesystem::path TrainingOptions::checkpoint() const { return out.string() + ".checkpoint"; }

void TrainingOptions::check() const {
  if (out.extension() != ".safetensors" || std::filesystem::is_directory(out)) {
    throw InputError("'{}' cannot take the weights: name a file that ends in .safetensors",
                     out.string());
  }
}

learn::Course TrainingOptions::course(const std::string& run) const {
  spdlog::info("Training on {}", run);
  return {schedule, generated, {checkpoint(), run}, progress};
}

TrainingReport train_refiner(const std::shared_ptr<const Model>& model,
                             std::span<const StoredImage> images,
                             const RefinerTrainingOptions& options) {
  options.check();
  options.schedule.check();
  const TrainingData data = read_training_data(images, options.most_held_out, options.progress);
  const int scenes = options.scenes > 0 ? options.scenes : (2 * options.schedule.steps + 14) / 15;
  const std::string run =
      fmt::format("{}, as {} scenes, {} {}", data.summary, scenes,
                  options.from_scratch ? "from scratch for" : "adapting", model->version());
  learn::Trained trained =
      train_refiner(*model, data.scenes, {options.course(run), scenes, options.from_scratch});

  TrainingReport report{.losses = std::move(trained.losses),
                        .model = model->with_refiner(trained.file, options.out.string())};
  Segmenter encoder(model);
  report.before = judge(model, encoder, data, options.progress);
  report.after = judge(report.model, encoder, data, options.progress);
  if (options.only_if_better && report.worse()) {
    report.model = nullptr;
  } else {
    write_file(options.out, trained.file);
  }
  finish(report, options);
  return report;
}

TrainingReport train_ua_mhff(ModelOptions machine, std::span<const StoredImage> images,
                             const UaMhffTrainingOptions& options) {
  options.check();
  const ua_mhff::NetworkConfig& network = options.network;
  network.check();
  const TrainingData data = read_training_data(images, options.most_held_out, options.progress);
  learn::Course course = options.course(fmt::format(
      "{}, at {} px, width {}, depth {}{}{}", data.summary, network.side, network.backbone.width,
      network.backbone.depth, network.multi_head ? ", MHFF" : "", network.attention ? ", UA" : ""));
  if (course.schedule.steps == 0) {
    course.schedule.steps = std::ceil(options.epochs * data.scenes.subject_count() /
                                      std::max(1, course.schedule.batch));
  }
  learn::Trained trained = train_ua_mhff(machine, network, data.scenes, course);
  write_file(options.out, trained.file);

  machine.model = options.out.string();
  TrainingReport report{.losses = std::move(trained.losses), .model = Model::load(machine)};
  Segmenter encoder(report.model);
  report.after = judge(report.model, encoder, data, options.progress);
  finish(report, options);
  return report;
}

}  // namespace herdmask
