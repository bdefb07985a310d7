#pragma once

#include <cstdint>
#include <exception>

namespace herdmask {

/// Calls task(0) to task(count - 1), each on whichever thread is free. Inside a task, kernels
/// stay on that task's thread.
template <class Task>
void for_each_task(std::int64_t count, const Task& task) {
  if (count == 1) return task(0);
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (std::int64_t index = 0; index < count; ++index) {
    try {
      task(index);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t by) {
  return (value + by - 1) / by;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t to) {
  return divide_up(value, to) * to;
}

}  // namespace herdmask
