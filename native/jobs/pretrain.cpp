#include "jobs/pretrain.h"

#include <fmt/ranges.h>

#include "common/content_key.h"
#include "common/files.h"
#include "engine/fcn_training.h"
#include "geometry/difference.h"
#include "jobs/training_data.h"

namespace herdmask {
namespace {

using Pretrainer = std::function<learn::Trained(std::span<const learn::Photo>, const Pretraining&)>;

TrainingReport pretrain(std::span<const StoredImage> images, const PretrainingOptions& options,
                        const std::string& network, const Pretrainer& train) {
  options.check();
  options.schedule.check();
  Pretraining plan{
      .scenes = options.scenes > 0 ? options.scenes : static_cast<int>(options.schedule.steps),
      .animals = options.animals,
      .start = options.start.empty() ? "" : read_file(options.start),
      .start_name = options.start.string()};
  const TrainingData data = read_training_data(images, 0, options.progress);
  plan.course = options.course(fmt::format(
      "{}, as {} scenes of {}, for {} from {}", data.summary, plan.scenes,
      options.animals.empty() ? "every label" : fmt::to_string(fmt::join(options.animals, ", ")),
      network,
      plan.start.empty() ? "random weights" : ContentKey::of(plan.start).hex().substr(0, 8)));
  learn::Trained trained = train(data.scenes.photos(), plan);
  write_file(options.out, trained.file);
  std::filesystem::remove(options.checkpoint());
  return {.losses = std::move(trained.losses)};
}

}  // namespace

StoredImage partly_labelled(StoredImage image) {
  image.draw = [draw = image.draw](AnnotatedImage& annotated) {
    draw(annotated);
    annotated.ignored = Mask(annotated.size, cv::Mat1b(annotated.size, 255));
    for (const Animal& animal : annotated.animals)
      annotated.ignored = without(annotated.ignored, animal.mask);
  };
  return image;
}

TrainingReport pretrain_finder(const Model& model, std::span<const StoredImage> images,
                               const PretrainingOptions& options) {
  return pretrain(
      images, options, model.encoder_name().substr(0, 8),
      [&](auto photos, const Pretraining& plan) { return pretrain_finder(model, photos, plan); });
}

TrainingReport pretrain_xception_fcn(const ModelOptions& machine,
                                     std::span<const StoredImage> images,
                                     const PretrainingOptions& options) {
  return pretrain(images, options, fmt::format("width {}", options.width),
                  [&](auto photos, const Pretraining& plan) {
                    return pretrain_xception_fcn(machine, options.width, photos, plan);
                  });
}

}  // namespace herdmask
