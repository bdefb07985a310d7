#pragma once

#include <chrono>
#include <type_traits>

namespace herdmask {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// Calls `work`, and adds the time it took to `total`: a duration, or a number of seconds.
template <class Total>
auto timed(Total& total, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if constexpr (std::is_arithmetic_v<Total>) {
    total += taken.count();
  } else {
    total += taken;
  }
  return result;
}

}  // namespace herdmask
