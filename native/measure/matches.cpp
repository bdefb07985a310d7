#include "measure/matches.h"

#include <vector>

#include "measure/iou.h"

namespace herdmask {
namespace {

double share(int part, int whole) { return whole == 0 ? 1 : 1.0 * part / whole; }

}  // namespace

Matches Matches::of(std::span<const Mask> found, std::span<const Mask> truth, const Mask& ignored) {
  Matches matches{.found = static_cast<int>(found.size()),
                  .expected = static_cast<int>(truth.size())};
  std::vector<bool> used(truth.size());
  for (const Mask& mask : found) {
    for (std::size_t index = 0; index < truth.size(); ++index) {
      if (used[index] || overlap(mask, truth[index]) == 0) continue;
      if (iou(mask, truth[index], ignored) > 0.5) {
        used[index] = true;
        ++matches.matched;
        break;
      }
    }
  }
  return matches;
}

Matches& Matches::operator+=(const Matches& other) {
  matched += other.matched;
  found += other.found;
  expected += other.expected;
  return *this;
}

double Matches::precision() const { return share(matched, found); }
double Matches::recall() const { return share(matched, expected); }
double Matches::f1() const { return share(2 * matched, found + expected); }

}  // namespace herdmask
