#include "measure/track_scores.h"

#include <algorithm>
#include <numeric>

#include "measure/iou.h"
#include "measure/stability.h"

namespace herdmask {
namespace {

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Mask mask_of(std::span<const Animal> animals, int id) {
  const auto found = std::ranges::find(animals, id, &Animal::id);
  return found == animals.end() ? Mask() : found->mask;
}

void add_share(Statistics& sum, const Statistics& part, double share) {
  sum.mean += part.mean * share;
  sum.recall += part.recall * share;
  sum.decay += part.decay * share;
}

}  // namespace

Statistics Statistics::of(std::span<const double> values) {
  if (values.empty()) return {};
  const auto edge = [&](std::size_t k) { return (k * (values.size() - 1) + 2) / 4; };
  const auto good = std::ranges::count_if(values, [](double value) { return value > 0.5; });
  return {mean_of(values), static_cast<double>(good) / static_cast<double>(values.size()),
          mean_of(values.first(edge(1) + 1)) - mean_of(values.subspan(edge(3)))};
}

TrackScore mean_score(std::span<const TrackScore> animals) {
  TrackScore mean;
  std::vector<double> t;
  for (const TrackScore& animal : animals) {
    const double share = 1 / static_cast<double>(animals.size());
    add_share(mean.j, animal.j, share);
    add_share(mean.f, animal.f, share);
    if (animal.t) t.push_back(*animal.t);
    mean.identity_switches += animal.identity_switches;
  }
  if (!t.empty()) mean.t = mean_of(t);
  return mean;
}

void TrackScorer::add(std::span<const Animal> truth, std::span<const Animal> predicted) {
  for (const auto animals : {truth, predicted}) {
    for (const Animal& animal : animals) {
      histories_.try_emplace(animal.id, History{.followed_by = animal.id});
    }
  }
  for (const Animal& animal : truth) histories_[animal.id].is_true = true;

  for (auto& [id, history] : histories_) {
    const Mask real = mask_of(truth, id);
    const Mask found = mask_of(predicted, id);
    history.j.push_back(iou(real, found));
    history.f.push_back(boundary_f(real, found));
    if (with_t_) {
      if (const auto t = instability(history.last_prediction, found)) history.t.push_back(*t);
      history.last_prediction = found;
    }
    const auto covers = [&](const Mask& mask) { return !real.empty() && iou(real, mask) > 0.5; };
    if (covers(mask_of(predicted, history.followed_by))) continue;
    if (const auto other = std::ranges::find_if(predicted, covers, &Animal::mask);
        other != predicted.end()) {
      history.followed_by = other->id;
      ++history.switches;
    }
  }
}

std::map<int, TrackScore> TrackScorer::scores() const {
  std::map<int, TrackScore> scores;
  for (const auto& [id, history] : histories_) {
    if (!history.is_true) continue;
    scores[id] = {Statistics::of(history.j), Statistics::of(history.f),
                  history.t.empty() ? std::nullopt : std::optional(mean_of(history.t)),
                  history.switches};
  }
  return scores;
}

}  // namespace herdmask
