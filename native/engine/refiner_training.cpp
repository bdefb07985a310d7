#include "engine/refiner_training.h"

#include <algorithm>
#include <deque>
#include <future>

#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "engine/openings.h"
#include "engine/small_networks.h"
#include "kernels/parallel.h"
#include "learn/losses.h"
#include "learn/training.h"
#include "measure/clicker.h"
#include "measure/iou.h"

namespace herdmask {
namespace {

using learn::Random;
using ua_mhff::Refiner;

/// Keeps the random numbers of scenes apart from those of samples.
enum Stream { scene_stream, sample_stream };

/// The latest scenes. New ones come in evenly over the run, so that there is no long wait before
/// the first step or after a resume, and memory does not grow with the run.
class SceneSupply {
 public:
  SceneSupply(const Networks& networks, const learn::SceneMaker& maker, const RefinerCourse& course)
      : networks_(networks), maker_(maker), course_(course) {}

  void catch_up(const learn::Moment& moment) {
    const int head_start = std::min(course_.scenes, 12);
    int due = head_start + std::min(1.0, moment.done / 0.8) * (course_.scenes - head_start);
    if (ready_.empty()) {
      ordered_ = taken_ = due - head_start;
    } else {
      // Under a time limit, catching up on scenes must not use up the time for steps.
      due = std::min<int>(due, taken_ + moment.step % 2);
    }
    const bool alongside = !networks_.runtime.device.is_cpu();
    for (; taken_ < due; ++taken_) {
      const int ahead = std::min(course_.scenes, taken_ + networks_.runtime.threads);
      for (; ordered_ < ahead; ++ordered_) {
        coming_.push_back(std::async(alongside ? std::launch::async : std::launch::deferred,
                                     [this, alongside, index = ordered_] {
                                       if (alongside) Runtime().enter();
                                       return make(index);
                                     }));
      }
      PractisedScene scene = coming_.front().get();
      coming_.pop_front();
      if (!scene.openings.empty()) ready_.push_back(std::move(scene));
      if (ready_.size() > kept) ready_.pop_front();
    }
    if (ready_.empty()) throw InputError("The outlined animals are too small to learn from");
  }

  [[nodiscard]] const PractisedScene& any(Random& random) const {
    // Each opening, and not each scene, has the same chance.
    for (;;) {
      const PractisedScene& scene = random.pick(ready_);
      if (random.chance(scene.openings.size() / 24.0)) return scene;
    }
  }

 private:
  static constexpr std::size_t kept = 128;

  [[nodiscard]] PractisedScene make(int index) const {
    Random random(course_.schedule.seed, scene_stream, index);
    if (!random.chance(course_.generated)) {
      // The golden ratio spreads the scenes evenly over the photos, however many each there are.
      const auto& photos = maker_.photos();
      const auto& photo = photos[std::fmod(index * 0.6180339887, 1) * photos.size()];
      return practise_on(networks_, maker_.varied(photo, random), false, random);
    }
    const double length = random.scale(300, 1300);
    cv::Size size(length, length / random.between(1, 1.8));
    if (random.chance(0.1)) std::swap(size.width, size.height);
    const double animal_pixels = std::max(36.0, length * random.scale(0.08, 0.5));
    return practise_on(networks_, maker_.generated(size, animal_pixels, random), true, random);
  }

  const Networks& networks_;
  const learn::SceneMaker& maker_;
  const RefinerCourse& course_;
  int ordered_ = 0;
  int taken_ = 0;
  std::deque<PractisedScene> ready_;
  std::deque<std::future<PractisedScene>> coming_;
};

/// One animal being outlined, a click for each step that it takes part in.
class Session {
 public:
  Session(const PractisedScene& scene, int side, bool blind, c10::Device device, Random& random) {
    const Opening& opening = random.pick(scene.openings);
    plan_ = opening.plan;
    clicks_ = opening.clicks;
    const cv::Size size = scene.image.size();
    const int reach = plan_.window.width;
    const auto nudge = [&](double most) { return cvRound(reach * random.between(-most, most)); };
    const int growth = nudge(0.03);
    plan_.window += cv::Point(nudge(0.03) - growth, 0);
    plan_.window += cv::Point(0, nudge(0.03) - growth);
    plan_.window += cv::Size(2 * growth, 2 * growth);

    seen = scenery_of(scene.image, scene.encoding, plan_.window, side, blind);
    for (Tensor& map : seen) map = map.to(device).contiguous(at::MemoryFormat::ChannelsLast);
    if (opening.previous) {
      outline = proposal_in_window({opening.previous, plan_.window}, side);
    } else {
      outline = previous_in_window(plan_, nullptr, side);
    }
    turn = turn_of(plan_, clicks_, outline);

    // The clicker works on the image's own pixels, unless there are more of those than cells.
    const cv::Rect inside = plan_.window & cv::Rect({}, size);
    const auto drawn = [&](const Mask& mask, int cells) {
      return part_of(mask.crop(inside), inside.size(), plan_.window - inside.tl(), {cells, cells});
    };
    const int pixels = std::min(side, plan_.window.width);
    pixel_ = static_cast<float>(plan_.window.width) / pixels;
    cv::Mat1b ignored(pixels, pixels, 255);
    const cv::Rect2f shown = inside - plan_.window.tl();
    const cv::Rect in_image(cv::Point(shown.tl() / pixel_), cv::Point(shown.br() / pixel_));
    drawn(scene.ignored, pixels)(in_image).copyTo(ignored(in_image));
    ignored_ = Mask(ignored.size(), ignored > 127);
    truth_ = Mask(ignored.size(), drawn(opening.truth, pixels) > 127);
    shown_share = cv::countNonZero(opening.truth.crop(inside)) / (opening.truth.area() + 1e-3);
    clicker_.emplace(truth_, ignored_,
                     random.chance(0.25) ? ClickMode::off_centre : ClickMode::centre,
                     random.engine()());

    const cv::Mat1f truth = (drawn(opening.truth, side) > 127) / 255;
    const cv::Mat1f counted = (drawn(scene.ignored, side) < 128) / 255;
    const LogitMap proposal = proposal_in_window(plan_, side);
    fixed =
        at::stack({as_tensor(proposal.logits), as_tensor(truth), as_tensor(counted)}).to(device);
  }

  /// Clicks on what the refiner made of the last turn. Returns false if the session is over.
  bool carry_on(Random& random) {
    outline = settled(answer, plan_.window, clicks_);
    const cv::Size grid = truth_.image_size();
    const Mask mask = LogitMap{outline.logits, cv::Rect({}, grid)}.mask(grid);
    const double fit = iou(mask, truth_, ignored_) * shown_share;
    if (fit < 0.65 || fit > random.between(0.9, 1.0) || random.chance(0.15) ||
        clicks_.size() >= 24) {
      return false;
    }
    const auto click = clicker_->next(mask, {});
    if (!click) return false;
    clicks_.push_back({cv::Point2f(plan_.window.tl()) + click->at * pixel_, click->positive});
    plan_.proposed = plan_.anywhere = false;
    turn = turn_of(plan_, clicks_, outline);
    return true;
  }

  ua_mhff::Scenery seen;
  Tensor fixed;           ///< The proposal, the truth and the cells that count.
  float shown_share = 1;  ///< How much of the animal is inside the window.
  LogitMap outline;
  ua_mhff::Turn turn;
  Tensor answer;

 private:
  Plan plan_;
  std::vector<Click> clicks_;
  float pixel_ = 1;  ///< The width of the clicker's pixels, in the image's.
  Mask truth_, ignored_;
  std::optional<Clicker> clicker_;
};

using Group = std::vector<std::optional<Session>>;

learn::Lesson lesson_for(const Refiner& refiner, Group& group) {
  const auto each = [&](const auto& part) {
    std::vector<std::decay_t<decltype(part(*group[0]))>> parts;
    for (const auto& session : group) parts.push_back(part(*session));
    return parts;
  };
  ua_mhff::Scenery seen;
  for (int level = 0; level < 4; ++level) {
    seen[level] = at::cat(each([&](const Session& one) { return one.seen[level]; }));
  }
  const Tensor fixed = at::stack(each([](const Session& one) { return one.fixed; }));
  const Tensor previous = at::stack(each([](const Session& one) {
                            return as_tensor(one.outline.logits);
                          })).to(fixed.device());
  const Tensor shown =
      at::tensor(each([](const Session& one) { return one.shown_share; })).to(fixed.device());
  const auto turns = each([](const Session& one) { return one.turn; });

  return [=, &refiner, &group] {
    const auto [logits, score] =
        refiner(refiner.study(seen), fixed.narrow(1, 0, 1), previous.unsqueeze(1), turns);
    const Tensor truth = fixed.narrow(1, 1, 1);
    const Tensor counted = fixed.narrow(1, 2, 1);
    const auto area = [&](const Tensor& map) { return (map * counted).sum({1, 2, 3}); };
    const Tensor found = logits > 0;
    const Tensor both = area(found * truth);
    const Tensor fit = both / (area(found) + area(truth) / (shown + 1e-3) - both + 1);
    const Tensor outline_loss = learn::normalised_focal_loss(logits, truth, counted) +
                                4 * learn::soft_iou_loss(logits, truth, counted);
    const Tensor score_loss = at::softplus(score) - score * fit;
    // An outline of the wrong thing is there to teach the score, and cannot be mended.
    const Tensor loss = (outline_loss * (2.5 * fit - 1).clamp(0.1, 1) + score_loss).mean();
    const Tensor answers = logits.detach().cpu();
    for (std::int64_t index = 0; index < std::ssize(group); ++index)
      group[index]->answer = answers[index];
    return loss;
  };
}

}  // namespace

learn::Trained train_refiner(const Model& model, const learn::SceneMaker& maker,
                             const RefinerCourse& course) {
  const Networks& networks = model.networks();
  const learn::Schedule& schedule = course.schedule;
  ua_mhff::RefinerConfig config{.encoder = model.encoder_name()};
  Parameters parameters(networks.runtime, schedule.seed);
  if (!course.from_scratch) {
    if (model.refiner() == nullptr)
      throw InputError("There is no refiner to adapt: train one from scratch");
    const NetworkFile& start = model.refiner()->file;
    config = ua_mhff::RefinerConfig::of(start);
    const Use use = schedule.batch < 32 ? Use::fine_tune : Use::train;
    parameters = Parameters(networks.runtime, use, start.tensors, start.origin);
  }
  const Refiner refiner({parameters}, config);

  SceneSupply supply(networks, maker, course);
  // Batches take turns, so that one can be clicked on while another is being learned from.
  std::vector<Group> groups(4, Group(schedule.batch));
  const auto curriculum = [&](const learn::Moment& moment) {
    supply.catch_up(moment);
    Group& group = groups[moment.step % groups.size()];
    for_each_task(schedule.batch, [&](std::int64_t index) {
      Random random(schedule.seed, sample_stream, moment.step, index);
      if (group[index] && group[index]->carry_on(random)) return;
      // Now and then it does without the features, so that it also works with other encoders.
      const bool blind =
          config.encoder != model.encoder_name() || (course.generated > 0 && random.chance(0.12));
      group[index].emplace(supply.any(random), config.side, blind, networks.runtime.device, random);
    });
    return lesson_for(refiner, group);
  };
  std::vector<float> losses = learn::train(parameters, curriculum, course);
  const NetworkFile file{parameters.tensors(), config.settings()};
  return {file.halved().serialize(ua_mhff::refiner_file), std::move(losses)};
}

}  // namespace herdmask
