#include "learn/schedule.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"

namespace herdmask::learn {

void Schedule::check() const {
  if (steps < 1 || batch < 1 || seconds < 0 || !std::isfinite(rate) || rate <= 0) {
    throw InputError("Cannot train with {}: each must be above zero", describe());
  }
}

double Schedule::rate_at(double done) const {
  const double rise = warm_up > 0 ? std::min(1.0, 0.05 + done / warm_up) : 1;
  const double fall = std::pow(std::max(0.0, 1 - done / (1 - steady)), 0.9);
  return rate * rise * std::max(fall, 0.01);
}

std::string Schedule::describe() const {
  return fmt::format("{} steps of {} samples{}, {} at a rate of {}, seed {}", steps, batch,
                     seconds != 0 ? fmt::format(" in at most {} s", seconds) : "",
                     optimizer == Optimizer::sgd ? "SGD" : "AdamW", rate, seed);
}

}  // namespace herdmask::learn
