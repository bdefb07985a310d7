#include "engine/fcn_training.h"

#include <algorithm>
#include <array>
#include <functional>

#include "common/error.h"
#include "engine/sample.h"
#include "kernels/parallel.h"
#include "learn/farms.h"

namespace herdmask {
namespace {

/// A batch has one shape. Most scenes are small, as those cost least for each animal in them, and
/// the rest show what a whole photo looks like.
const std::array<cv::Size, 3> shapes{{{448, 448}, {640, 448}, {896, 640}}};
constexpr std::array<int, 10> shape_turns{0, 1, 0, 1, 0, 1, 0, 1, 0, 2};

/// Makes each scene when it is first drawn, so that a resumed run loses no steps waiting for all.
class Bank {
 public:
  using See = std::function<Seen(const Image&)>;

  Bank(std::span<const learn::Photo> photos, const Pretraining& plan, int shrink, See see)
      : maker_(photos, plan.animals),
        course_(plan.course),
        shrink_(shrink),
        see_(std::move(see)),
        samples_(round_up(plan.scenes, shape_turns.size())) {}

  /// As many tokens as `batch` of the smallest scenes.
  std::vector<const Sample*> draw(std::int64_t step) {
    learn::Random random(course_.schedule.seed, step);
    const int shape = shape_turns[random.below(samples_.size()) % shape_turns.size()];
    const int count = std::max(
        1, cvRound(1.0 * course_.schedule.batch * shapes[0].area() / shapes[shape].area()));
    std::vector<const Sample*> batch;
    std::set<int> missing;
    while (std::ssize(batch) < count) {
      const int index = random.below(samples_.size());
      if (shape_turns[index % shape_turns.size()] != shape) continue;
      if (samples_[index].inputs.empty()) missing.insert(index);
      batch.push_back(&samples_[index]);
    }
    const std::vector wanted(missing.begin(), missing.end());
    for_each_task(std::ssize(wanted),
                  [&](std::int64_t task) { make(wanted[task], shapes[shape] / shrink_); });
    return batch;
  }

 private:
  void make(int index, cv::Size size) {
    learn::Random random(course_.schedule.seed, index, 1);
    const learn::Scene scene = random.chance(course_.generated) ? maker_.generated(size, random)
                                                                : maker_.photographed(size, random);
    samples_[index] = Sample::of(see_(scene.image), scene.ids, {});
  }

  learn::FarmMaker maker_;
  const learn::Course& course_;
  int shrink_;
  See see_;
  std::vector<Sample> samples_;
};

learn::Trained pretrain(const Runtime& runtime, NetworkFile file, fcn::Config config, Bank& bank,
                        const Pretraining& plan) {
  Parameters parameters(runtime, plan.course.schedule.seed);
  if (!plan.start.empty()) {
    NetworkFile start = NetworkFile::parse(plan.start, plan.start_name, config.kind());
    if (config.backbone_width == 0 && start.text("encoder") != file.text("encoder"))
      throw InputError("{} was trained with another --model", start.origin);
    config.backbone_width = fcn::Config::of(start).backbone_width;
    parameters = Parameters(runtime, Use::train, std::move(start.tensors), start.origin);
  }
  const fcn::Network network(parameters, config);
  const auto curriculum = [&](const learn::Moment& moment) {
    return lesson_on(network, bank.draw(moment.step), runtime);
  };
  std::vector<float> losses = learn::train(parameters, curriculum, plan.course);
  file.tensors = parameters.tensors();
  config.store(file);
  return {file.halved().serialize(config.kind()), std::move(losses)};
}

}  // namespace

learn::Trained pretrain_finder(const Model& model, std::span<const learn::Photo> photos,
                               const Pretraining& plan) {
  const Networks& networks = model.networks();
  networks.enter();
  Bank bank(photos, plan, 1, [&](const Image& image) {
    return Seen::of(Encoding(networks, image, {{}, image.size()}, image.size()));
  });
  return pretrain(networks.runtime, {.settings = {{"encoder", model.encoder_name()}}}, {}, bank,
                  plan);
}

learn::Trained pretrain_xception_fcn(const ModelOptions& machine, double width,
                                     std::span<const learn::Photo> photos,
                                     const Pretraining& plan) {
  // Every pixel goes through the backbone at every step, so its scenes are half the size.
  Bank bank(photos, plan, 2,
            [](const Image& image) { return Seen::of(image, {{}, image.size()}, image.size()); });
  return pretrain(Runtime::choose(machine.device, machine.precision, machine.threads), {},
                  {.backbone_width = width}, bank, plan);
}

}  // namespace herdmask
