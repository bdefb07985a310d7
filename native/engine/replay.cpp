#include "engine/replay.h"

#include <algorithm>
#include <deque>

#include <opencv2/imgproc.hpp>

#include "engine/small_networks.h"
#include "engine/turns.h"
#include "geometry/depth.h"

namespace herdmask {
namespace {

using ua_mhff::Refiner;

/// An animal whose window is fewer of the encoder's pixels wide than this gets a close-up, if the
/// image has detail that the encoder did not see.
constexpr float small_window = 72;
constexpr int close_up_pixels = 320;

/// The outline after some of a prompt's clicks.
struct Step {
  Plan plan;
  std::shared_ptr<const Encoding> close_up;  ///< Takes the whole image's place, if there is one.
  ua_mhff::Scenery studied;
  LogitMap proposal;  ///< Over the window.
  LogitMap outline;
  float score = 0;

  /// Steps share most of this, but any one may be the last to hold it.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = close_up ? close_up->features.bytes() : 0;
    for (const Tensor& map : studied) sum += map.defined() ? map.nbytes() : 0;
    return sum + sizeof(float) * (plan.proposal->map.logits.total() + 2 * outline.logits.total());
  }
};

class Replay {
 public:
  Replay(const Model& model, SharedCache& cache, const Embedding& embedding)
      : networks_(model.networks()),
        refiner_(model.refiner()),
        cache_(cache),
        embedding_(embedding),
        key_(embedding.key.then(model.version())) {}

  [[nodiscard]] const Step* last() const { return last_.get(); }

  void start_from(const Mask& mask) {
    const cv::Mat1b& pixels = mask.pixels();
    key_ = key_.then(bytes_of(mask.box())).then({pixels.ptr<char>(), pixels.total()});
    asked_.anchor = innermost(mask);
    last_ = cache_.get<Step>(key_, [&] {
      const Encoding& whole = *embedding_.encoding;
      const cv::Mat1f shares = whole.coverage(mask, whole.features.whole(), sam2::token_logits);
      Step step{
          .plan = {std::make_shared<Proposal>(Proposal{{shares * 20 - 10, whole.view}, 0, 0.9F}),
                   window_round(mask.box(), whole.image_size)},
          .score = 1};
      step.outline = step.plan.proposal->map;
      if (refiner_ == nullptr) return step;
      const int side = refiner_->network.config().side;
      step.outline = {.area = step.plan.window};
      part_of(mask.crop(step.plan.window), step.plan.window.size(), {{}, step.plan.window.size()},
              {side, side})
          .convertTo(step.outline.logits, CV_32F, 8.0 / 255, -4);
      return step;
    });
  }

  /// Outlines afresh from a box or the first click.
  void open(const std::optional<cv::Rect2f>& box, const std::optional<Click>& click) {
    if (box) asked_.box = *box & cv::Rect2f({}, cv::Size2f(embedding_.image_size));
    key_ = key_.then(bytes_of(box.value_or(cv::Rect2f())));
    if (click) note(*click);
    last_ = cache_.get<Step>(key_, [&] {
      Step step = best_reading(nullptr);
      const auto close_up = close_up_of(step.plan.window);
      if (close_up) step = best_reading(close_up);
      return step;
    });
  }

  void correct(const Click& click) {
    note(click);
    last_ = cache_.get<Step>(key_, [&] {
      auto close_up = last_->close_up;
      if (close_up && click.positive && !cv::Rect2f(close_up->view).contains(click.at))
        close_up = nullptr;
      if (refiner_ == nullptr) {
        const auto& map = last_->plan.proposal->map;
        return take({propose(networks_, encoding(close_up), asked_, &map).front()}, close_up,
                    nullptr);
      }
      const Plan plan =
          plan_next_turn(networks_, encoding(close_up), asked_, last_->plan, last_->outline);
      return take(plan, close_up, last_.get());
    });
  }

 private:
  void note(const Click& click) {
    asked_.clicks.push_back(click);
    key_ = key_.then(bytes_of(click.at)).then(bytes_of(click.positive));
  }

  [[nodiscard]] const Encoding& encoding(const std::shared_ptr<const Encoding>& close_up) const {
    return close_up ? *close_up : *embedding_.encoding;
  }

  [[nodiscard]] std::shared_ptr<const Encoding> close_up_of(cv::Rect window) const {
    const cv::Size size = embedding_.image_size;
    const float seen =
        1.0F * embedding_.encoding->features.whole().width * sam2::token_pixels / size.width;
    if (refiner_ == nullptr || seen > 0.7F || window.width * seen >= small_window) return nullptr;
    const cv::Point margin = cv::Point(1, 1) * (window.width * 3 / 4);
    const cv::Rect view = cv::Rect(window.tl() - margin, window.br() + margin) & cv::Rect({}, size);
    const cv::Size input = input_size_for(view.size(), close_up_pixels * close_up_pixels);
    auto close_up = std::make_shared<Encoding>(
        networks_, part_of(embedding_.picture, size, view, input), cv::Rect({}, input), input);
    close_up->image_size = size;
    close_up->view = view;
    return close_up;
  }

  /// A lone click may mean a patch of hide, the animal or the herd. The refiner tries each reading
  /// and says which came out most like one whole animal.
  [[nodiscard]] Step best_reading(const std::shared_ptr<const Encoding>& close_up) const {
    const LogitMap* mask = last_ ? &last_->plan.proposal->map : nullptr;
    std::optional<Step> best;
    for (const Plan& plan : plan_first_turn(networks_, encoding(close_up), asked_, mask)) {
      Step step = take(plan, close_up, nullptr);
      if (!best || step.score > best->score) best = std::move(step);
      if (refiner_ == nullptr) break;
    }
    return *best;
  }

  [[nodiscard]] Step take(const Plan& plan, const std::shared_ptr<const Encoding>& close_up,
                          const Step* before) const {
    Step step{plan, close_up};
    if (refiner_ == nullptr) {
      step.outline = plan.proposal->map;
      step.score = plan.proposal->quality;
      return step;
    }
    const Refiner& refiner = refiner_->network;
    const int side = refiner.config().side;
    const bool same_window =
        before != nullptr && before->studied[0].defined() && before->plan.window == plan.window;
    step.studied = same_window ? before->studied
                               : refiner.study(scenery_of(embedding_.picture, encoding(close_up),
                                                          plan.window, side, refiner_->blind));
    step.proposal =
        same_window && !plan.proposed ? before->proposal : proposal_in_window(plan, side);
    const LogitMap previous =
        previous_in_window(plan, before != nullptr ? &before->outline : nullptr, side);
    const auto batch_of = [&](const LogitMap& map) {
      return as_tensor(map.logits).view({1, 1, side, side}).to(networks_.runtime.device);
    };
    const auto [logits, score] = refiner(step.studied, batch_of(step.proposal), batch_of(previous),
                                         std::array{turn_of(plan, asked_.clicks, previous)});
    step.outline = settled(logits, plan.window, asked_.clicks);
    step.score = score.sigmoid().item<float>();
    return step;
  }

  const Networks& networks_;
  const LoadedRefiner* refiner_;
  SharedCache& cache_;
  const Embedding& embedding_;
  ContentKey key_;
  Asked asked_;
  std::shared_ptr<const Step> last_;
};

/// A person's mask has more detail than a window holds, so its own pixels stay wherever the
/// corrections left the window's cells as they were.
Mask corrected(const Mask& given, const LogitMap& before, const LogitMap& after) {
  const cv::Size size = given.image_size();
  const Mask outline = after.mask(size);
  const cv::Mat1f was =
      resampled(before, after.area, after.logits.size(), -Refiner::certain).logits;
  cv::Mat1b flipped = (was > 0) != (after.logits > 0);
  cv::dilate(flipped, flipped, {}, {-1, -1}, 2);
  const Mask changed = LogitMap{cv::Mat1f(flipped) - 127, after.area}.mask(size);
  const cv::Rect region = given.box() | outline.box();
  cv::Mat1b pixels = given.crop(region);
  outline.crop(region).copyTo(pixels, changed.crop(region));
  // What lies outside the window was given up as not the animal.
  const cv::Rect kept = cv::Rect(after.area) & region;
  return kept.empty() ? Mask(size) : Mask{size, pixels(kept - region.tl()), kept.tl()};
}

}  // namespace

Segmentation replay(const Model& model, SharedCache& cache, const Embedding& embedding,
                    const Prompt& prompt) {
  std::deque<Click> positives;
  std::deque<Click> negatives;
  for (const Click& click : prompt.clicks)
    (click.positive ? positives : negatives).push_back(click);

  model.networks().enter();
  Replay replay(model, cache, embedding);
  std::optional<LogitMap> given;
  if (prompt.mask && !prompt.mask->empty()) replay.start_from(*prompt.mask);
  if (prompt.box || prompt.clicks.empty()) {
    // With only a point inside a mask, the decoder may offer the patch round that point.
    replay.open(prompt.box ? *prompt.box : cv::Rect2f(prompt.mask->box()), {});
  } else if (replay.last() != nullptr) {
    given = replay.last()->outline;
  } else {
    replay.open({}, positives.front());
    positives.pop_front();
  }
  // The order between the two kinds is not known, but people mend the worst mistake first.
  const auto urgency = [&](const std::deque<Click>& clicks) {
    return clicks.empty() ? -1 : depth_of(clicks.front(), replay.last()->outline);
  };
  while (!positives.empty() || !negatives.empty()) {
    auto& next = urgency(negatives) > urgency(positives) ? negatives : positives;
    replay.correct(next.front());
    next.pop_front();
  }

  const LogitMap& outline = replay.last()->outline;
  return {given ? corrected(*prompt.mask, *given, outline) : outline.mask(embedding.image_size),
          replay.last()->score};
}

}  // namespace herdmask
