#include "jobs/track_review.h"

#include <algorithm>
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

}  // namespace herdmask
