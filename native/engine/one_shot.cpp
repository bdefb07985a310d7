#include "engine/one_shot.h"

#include <algorithm>

#include "common/error.h"
#include "engine/look_alikes.h"
#include "engine/small_networks.h"
#include "kernels/parallel.h"

namespace herdmask {
namespace {

/// A step learns from about this many tokens, or from one sample if that is larger.
constexpr int step_tokens = 1500;
constexpr double head_rate = 6e-4;
constexpr double xception_rate = 1e-3;
/// A head that comes from another encoder has everything to learn.
constexpr int untrained_effort = 3;

NetworkFile first_file(const Model& model) {
  if (model.xception_fcn() != nullptr) return model.xception_fcn()->file;
  std::ignore = model.networks();
  NetworkFile file = NetworkFile::parse(shipped_finder(), "The built-in finder", fcn::finder_file);
  if (file.text("encoder") != model.encoder_name()) {
    file.settings["encoder"] = model.encoder_name();
    file.settings["untrained"] = "1";
  }
  return file;
}

const Runtime& runtime_of(const Model& model) {
  return model.xception_fcn() != nullptr ? model.xception_fcn()->runtime : model.networks().runtime;
}

fcn::Network network_of(const Model& model, const NetworkFile& file) {
  const fcn::Config config = fcn::Config::of(file);
  if ((config.backbone_width > 0) != (model.xception_fcn() != nullptr) ||
      (config.backbone_width == 0 && file.text("encoder") != model.encoder_name())) {
    throw InputError("{} was learned with another --model: use that one, or learn it again",
                     file.origin);
  }
  Parameters parameters(runtime_of(model), Use::infer, file.tensors, file.origin);
  return {parameters, config};
}

/// A random sample, and others of its shape up to a step's worth.
std::vector<const Sample*> draw(std::span<const Sample> samples, learn::Random& random) {
  std::vector<const Sample*> all;
  for (const Sample& sample : samples) all.push_back(&sample);
  std::ranges::shuffle(all, random.engine());
  const auto shape = all[0]->targets.tokens.sizes();
  std::erase_if(all, [&](const Sample* other) { return other->targets.tokens.sizes() != shape; });
  all.resize(std::min<std::size_t>(all.size(), divide_up(step_tokens, shape[2] * shape[3])));
  return all;
}

}  // namespace

struct OneShot::State {
  std::shared_ptr<const Model> model;
  NetworkFile file;
  fcn::Network network;
};

OneShot::OneShot(const std::shared_ptr<const Model>& model) : OneShot(model, first_file(*model)) {}

OneShot::OneShot(std::shared_ptr<const Model> model, NetworkFile file) {
  fcn::Network network = network_of(*model, file);
  state_ = std::make_shared<State>(std::move(model), std::move(file), std::move(network));
}

const NetworkFile& OneShot::file() const { return state_->file; }

bool OneShot::trained() const { return !state_->file.settings.contains("untrained"); }

Seen OneShot::see(const Image& image, cv::Rect view, cv::Size input_size) const {
  if (state_->model->xception_fcn() != nullptr) return Seen::of(image, view, input_size);
  const Networks& networks = state_->model->networks();
  networks.enter();
  return Seen::of(Encoding(networks, image, view, input_size));
}

std::vector<Tensor> OneShot::ready(const Seen& seen) const {
  const Runtime& runtime = runtime_of(*state_->model);
  runtime.enter();
  std::vector<Tensor> inputs = seen.inputs;
  for (Tensor& input : inputs) input = input.to(runtime.device);
  return inputs;
}

Opinion OneShot::look(const Seen& seen) const {
  return Opinion::of(state_->network(ready(seen)), seen.view);
}

Sample OneShot::augmented(const Image& image, const Truth& truth, double scale, cv::Size size,
                          bool strong, learn::Random& random) const {
  const learn::Scene scene = augmented_scene(image, truth, scale, size, strong, random);
  return Sample::of(see(scene.image, {{}, size}, size), scene.ids, truth.classes);
}

Truth OneShot::doubting_the_unlabelled(const Seen& seen, Truth truth) const {
  const std::vector<Tensor> levels = state_->network.levels(ready(seen));
  const Tensor& tokens = levels[levels.size() == 2 ? 1 : 3];
  const Opinion opinion = trained() ? look(seen) : Opinion();
  return ignoring_look_alikes(std::move(truth), seen, tokens, opinion);
}

OneShot OneShot::fitted(const std::function<std::span<const Sample>(learn::Random&)>& choose,
                        const Tuning& tuning) const {
  const Runtime& runtime = runtime_of(*state_->model);
  NetworkFile file = state_->file;
  const fcn::Config config = fcn::Config::of(file);
  Parameters parameters(runtime, Use::fine_tune, file.tensors, file.origin);
  const fcn::Network network(parameters, config);
  const auto curriculum = [&](const learn::Moment& moment) {
    learn::Random random(tuning.seed, moment.step);
    return lesson_on(network, draw(choose(random), random), runtime);
  };
  const double rate = config.backbone_width > 0 ? xception_rate : head_rate;
  learn::train(parameters, curriculum,
               {.schedule = {.steps = tuning.steps * (trained() ? 1 : untrained_effort),
                             .rate = rate * tuning.boldness * (trained() ? 1 : untrained_effort),
                             .warm_up = 0.1},
                .progress = tuning.progress});
  for (const auto& [name, tensor] : parameters.tensors())
    file.tensors[name] = tensor.detach().cpu();
  file.settings.erase("untrained");
  return {state_->model, std::move(file)};
}

OneShot OneShot::tuned(std::span<const Sample> labelled, const Tuning& tuning) const {
  if (labelled.empty()) return *this;
  return fitted([&](learn::Random&) { return labelled; }, tuning);
}

OneShot OneShot::retrained(std::span<const Sample> labelled, std::span<const Sample> pseudo,
                           const Tuning& tuning) const {
  if (pseudo.empty()) return tuned(labelled, tuning);
  Tuning again = tuning;
  again.steps = std::max(1, tuning.steps / 5);
  again.boldness /= 3;
  Tuning both = tuning;
  both.steps = std::max(1, tuning.steps - again.steps);
  const auto mixed = [&](learn::Random& random) {
    return labelled.empty() || random.chance(0.6) ? pseudo : labelled;
  };
  return fitted(mixed, both).tuned(labelled, again);
}

}  // namespace herdmask
