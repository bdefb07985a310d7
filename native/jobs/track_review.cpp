#include "jobs/track_review.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace herdmask {

std::vector<FrameToCheck> most_worth_checking(std::span<const FrameToCheck> frames,
                                              std::size_t count) {
  std::vector<int> ranked(frames.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater{}, [&](int place) { return frames[place].doubt; });

  const int apart = std::clamp(static_cast<int>(frames.size() / (3 * count + 1)), 8, 250);
  std::vector<int> places;
  std::vector<FrameToCheck> chosen;
  for (const int place : ranked) {
    if (chosen.size() == count || frames[place].doubt <= 0) break;
    if (std::ranges::any_of(places, [&](int other) { return std::abs(other - place) < apart; })) {
      continue;
    }
    places.push_back(place);
    chosen.push_back(frames[place]);
  }
  return chosen;
}

float merit_as_seed(std::span<const Animal> animals) {
  float merit = 0;
  for (const Animal& animal : animals) {
    if (animal.origin == Origin::labelled) return 0;
    if (animal.mask.empty()) continue;
    const cv::Rect round = animal.mask.box() + cv::Point(-2, -2) + cv::Size(4, 4);
    const bool inside = (round & cv::Rect({}, animal.mask.image_size())) == round;
    const bool clear = std::ranges::none_of(animals, [&](const Animal& other) {
      return other.id != animal.id && 10 * (other.mask.box() & round).area() > round.area();
    });
    // The fourth root, so that one animal close up does not outweigh two further off.
    merit +=
        animal.score * std::pow(animal.mask.area(), 0.25) * (inside ? 1 : 0.5) * (clear ? 1 : 0.8);
  }
  return merit;
}

}  // namespace herdmask
