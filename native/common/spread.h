#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

namespace herdmask {

/// Up to `most` of the numbers below `count`, ascending and evenly spaced, with the first and last:
/// each camera or day of a sorted set then has its share.
inline std::vector<std::size_t> spread(std::size_t count, std::size_t most) {
  std::vector<std::size_t> places(std::min(count, most));
  for (std::size_t i = 1; i < places.size(); ++i) places[i] = i * (count - 1) / (places.size() - 1);
  return places;
}

/// Chooses among examples as they go by: a spread of them, and the first with each label.
class ExampleChoice {
 public:
  ExampleChoice(std::size_t count, std::size_t most) : evenly_(spread(count, most)) {}

  bool takes(std::size_t index, const std::vector<std::string>& labels) {
    const std::size_t known = labels_.size();
    labels_.insert(labels.begin(), labels.end());
    return labels_.size() > known || std::ranges::binary_search(evenly_, index);
  }

  /// All that have gone by, sorted.
  [[nodiscard]] std::vector<std::string> labels() const { return {labels_.begin(), labels_.end()}; }

 private:
  std::vector<std::size_t> evenly_;
  std::set<std::string> labels_;
};

}  // namespace herdmask
