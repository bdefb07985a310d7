#include "engine/openings.h"

#include <algorithm>

#include "engine/embedding.h"
#include "learn/scenes.h"
#include "measure/clicker.h"
#include "measure/iou.h"

namespace herdmask {
namespace {

constexpr std::size_t animals_a_scene = 8;
constexpr std::size_t most_clicks = 6;

/// Mostly the larger things: in a general photo, the rest are clutter.
std::vector<learn::Photo::Subject> some_subjects(const cv::Mat1b& ids, bool cluttered,
                                                 learn::Random& random) {
  auto subjects = learn::subjects_of(ids);
  std::erase_if(subjects, [&](const auto& one) { return one.area < (cluttered ? 200 : 16); });
  std::array<double, learn::void_id> claim{};
  for (const auto& one : subjects) claim[one.id] = random.scale(1, 8) * (cluttered ? one.area : 1);
  std::ranges::sort(subjects, std::greater(), [&](const auto& one) { return claim[one.id]; });
  subjects.resize(std::min(subjects.size(), animals_a_scene));
  return subjects;
}

cv::Rect2f loose_box(cv::Rect2f box, learn::Random& random) {
  const auto slack = [&] {
    return cv::Point2f(box.width * random.between(-0.03, 0.1),
                       box.height * random.between(-0.03, 0.1));
  };
  const cv::Point2f first = box.tl() - slack();
  return {first, box.br() + slack()};
}

void open(const Networks& networks, PractisedScene& scene, const Mask& truth,
          learn::Random& random) {
  const cv::Size size = scene.image.size();
  const ClickMode mode = random.chance(0.3) ? ClickMode::off_centre : ClickMode::centre;
  Clicker clicker(truth, scene.ignored, mode, random.engine()());
  Asked asked;
  if (random.chance(0.08)) {
    asked.box = loose_box(truth.box(), random) & cv::Rect2f({}, cv::Size2f(size));
  } else if (const auto click = clicker.next(Mask(size), {})) {
    asked.clicks = {*click};
  } else {
    return;
  }

  const auto fit = [&](const Plan& plan) { return iou(plan.proposal->map.mask(size), truth); };
  // Made-up scenes are harder than real ones, so most of the decoder's worst masks are passed over.
  const auto keep = [&](const Plan& plan, const std::shared_ptr<const Proposal>& previous) {
    if (random.chance(std::max(previous ? 0.1 : 0.3, (fit(plan) - 0.45) / 0.3))) {
      scene.openings.push_back({truth, plan, asked.clicks, previous});
    }
  };
  const std::vector<Plan> firsts = plan_first_turn(networks, scene.encoding, asked);
  for (const Plan& first : firsts) keep(first, nullptr);
  // The refiner's choice among them will lie between the decoder's and the best.
  Plan plan = random.chance(0.5) ? firsts.front() : std::ranges::max(firsts, {}, fit);
  while (asked.clicks.size() < most_clicks) {
    const auto previous = plan.proposal;
    const Mask mask = previous->map.mask(size);
    if (iou(mask, truth, scene.ignored) > random.between(0.86, 0.98)) return;
    const auto click = clicker.next(mask, asked.clicks);
    if (!click) return;
    asked.clicks.push_back(*click);
    plan = plan_next_turn(networks, scene.encoding, asked, plan, previous->map);
    if (!plan.proposed) return;
    keep(plan, previous);
  }
}

}  // namespace

PractisedScene practise_on(const Networks& networks, const learn::Scene& scene, bool hurried,
                           learn::Random& random) {
  const cv::Size size = scene.image.size();
  PractisedScene practised{scene.image, Mask(size, scene.ids == learn::void_id),
                           encode_whole(networks, scene.image)};
  for (const auto& subject : some_subjects(scene.ids, hurried, random)) {
    const cv::Rect round =
        (subject.box + cv::Size(32, 32) - cv::Point(16, 16)) & cv::Rect({}, size);
    cv::Mat1b pixels = scene.ids(round) == subject.id;
    if (hurried && random.chance(0.4)) pixels = learn::redraw(pixels, random);
    open(networks, practised, Mask(size, pixels, round.tl()), random);
  }
  sam2::Features& features = practised.encoding.features;
  for (Tensor* map : {&features.coarse, &features.middle, &features.fine}) {
    *map = map->to(at::kHalf).cpu();
  }
  return practised;
}

}  // namespace herdmask
