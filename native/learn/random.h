#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace herdmask::learn {

/// Random numbers named by a seed and a place, such as a step and a sample in it, so that what is
/// drawn depends neither on the order of threads nor on where a run was resumed.
class Random {
 public:
  template <class... Place>
  explicit Random(std::uint64_t seed, Place... place) {
    std::seed_seq sequence{seed, seed >> 32U, static_cast<std::uint64_t>(place)...};
    engine_.seed(sequence);
  }

  double between(double low, double high) {
    return low + (high - low) * std::generate_canonical<double, 53>(engine_);
  }
  /// Evenly on a logarithmic scale, as suits sizes and gains.
  double scale(double low, double high) { return std::exp(between(std::log(low), std::log(high))); }
  /// From 0 to `count` - 1.
  int below(std::size_t count) { return static_cast<int>(engine_() % count); }
  bool chance(double probability) { return between(0, 1) < probability; }

  template <class List>
  const auto& pick(const List& list) {
    return list[below(list.size())];
  }

  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace herdmask::learn
