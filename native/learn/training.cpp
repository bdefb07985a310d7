#include "learn/training.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <numeric>
#include <span>

#include <ATen/autocast_mode.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/tensor.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "common/files.h"
#include "common/interlude.h"
#include "learn/descent.h"
#include "nets/network_file.h"

namespace herdmask::learn {
namespace {

constexpr FileKind checkpoint_file{"checkpoint", 1};
constexpr std::size_t recent_steps = 20;

/// While it lives, convolutions on this thread run in bfloat16 if the runtime asks for that.
class MixedPrecision {
 public:
  explicit MixedPrecision(const Runtime& runtime) : device_(runtime.device.type()) {
    at::autocast::set_autocast_dtype(device_, at::kBFloat16);
    at::autocast::set_autocast_enabled(device_, runtime.careful().precision == Precision::bfloat16);
  }
  ~MixedPrecision() {
    at::autocast::set_autocast_enabled(device_, false);
    at::autocast::clear_cache();
  }

 private:
  at::DeviceType device_;
};

double recent_loss(std::span<const float> losses) {
  const auto recent = losses.last(std::min(losses.size(), recent_steps));
  return std::reduce(recent.begin(), recent.end()) / recent.size();
}

/// Everything that a run needs to carry on.
struct Run {
  NamedTensors tensors;  ///< The network's and the optimizer's own.
  std::string name;
  std::vector<float> losses;
  double seconds = 0;

  void save(const std::filesystem::path& path) const {
    NetworkFile file{tensors, {{"run", name}, {"seconds", fmt::to_string(seconds)}}};
    file.tensors["losses"] = at::tensor(losses);
    write_file(path, file.serialize(checkpoint_file));
    spdlog::debug("Saved at step {}, {:.0f} s; loss {:.3f}", losses.size(), seconds,
                  recent_loss(losses));
  }

  void resume(const std::filesystem::path& path) {
    auto file = NetworkFile::parse(read_file(path), path.string(), checkpoint_file);
    if (file.text("run") != name) {
      throw InputError(
          "{} is from a run with other data or options ({}): repeat those to resume "
          "it, or delete it to start again",
          file.origin, file.text("run"));
    }
    seconds = file.number("seconds", 0, 1e9);
    const std::int64_t steps = file.tensors["losses"].numel();
    Parameters stored({}, Use::infer, std::move(file.tensors), file.origin);
    const Tensor history = stored.take("losses", {steps}, {});
    losses.assign(history.data_ptr<float>(), history.data_ptr<float>() + steps);
    const at::NoGradGuard no_gradients;
    for (const auto& [key, tensor] : tensors) tensor.copy_(stored.take(key, tensor.sizes(), {}));
    spdlog::info("Resuming at step {} from {}", steps, file.origin);
  }
};

/// A loss that stays far above where it began will not come back.
bool has_run_away(std::span<const float> losses) {
  return losses.size() >= recent_steps && recent_loss(losses) > 10 * losses.front() + 1;
}

}  // namespace

std::vector<float> train(const Parameters& parameters, const Curriculum& curriculum,
                         const Course& course) {
  const Schedule& schedule = course.schedule;
  const Checkpoints& checkpoints = course.checkpoints;
  schedule.check();
  const Runtime& runtime = parameters.runtime();
  runtime.enter();
  Descent descent(parameters.tensors(), schedule);
  Run run{.tensors = parameters.tensors(),
          .name = fmt::format("{}; {} generated; {}", schedule.describe(), course.generated,
                              checkpoints.run)};
  run.tensors.insert(descent.state().begin(), descent.state().end());
  const bool keeps = !checkpoints.file.empty();
  if (keeps && std::filesystem::exists(checkpoints.file)) run.resume(checkpoints.file);

  using Clock = std::chrono::steady_clock;
  const auto began = Clock::now() - std::chrono::duration<double>(run.seconds);
  const auto moment_of = [&](std::int64_t step) {
    const double by_time = schedule.seconds > 0 ? run.seconds / schedule.seconds : 0;
    return Moment{step, std::max(static_cast<double>(step) / schedule.steps, by_time)};
  };
  const auto prepare = [&](Moment moment) {
    const auto when = runtime.device.is_cpu() ? std::launch::deferred : std::launch::async;
    return std::async(when, [&curriculum, &runtime, moment] {
      runtime.enter();
      return curriculum(moment);
    });
  };

  Moment now = moment_of(std::ssize(run.losses));
  std::future<Lesson> coming;
  if (now.done < 1) coming = prepare(now);
  // The first save comes at once, so that a folder that cannot be written to is found early.
  double saved_at = -checkpoints.every_seconds;
  while (now.done < 1) {
    Interlude::offer();
    const Lesson lesson = coming.get();
    const Moment next = moment_of(now.step + 1);
    if (next.done < 1) coming = prepare(next);

    const at::AutoGradMode gradients(true);
    const Tensor loss = [&] {
      const MixedPrecision mixed(runtime);
      return lesson();
    }();
    loss.backward();
    const bool stepped = descent.step(now.step, schedule.rate_at(now.done));
    run.losses.push_back(loss.item<float>());
    if (!stepped || !std::isfinite(run.losses.back()) || has_run_away(run.losses)) {
      if (keeps) std::filesystem::remove(checkpoints.file);
      throw Error(
          "Training diverged: the loss went from {:.3g} to {:.3g} by step {}. Try a "
          "learning rate below {}",
          run.losses.front(), run.losses.back(), next.step, schedule.rate);
    }

    now = next;
    run.seconds = std::chrono::duration<double>(Clock::now() - began).count();
    if (keeps && (run.seconds - saved_at >= checkpoints.every_seconds || now.done >= 1)) {
      run.save(checkpoints.file);
      saved_at = run.seconds;
    }
    try {
      if (course.progress)
        course.progress("training", std::llround(std::min(now.done, 1.0) * schedule.steps),
                        schedule.steps);
    } catch (const Cancelled&) {
      if (keeps) run.save(checkpoints.file);
      throw;
    }
  }
  return run.losses;
}

}  // namespace herdmask::learn
