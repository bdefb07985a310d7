#pragma once

#include <vector>

#include "learn/schedule.h"
#include "nets/parameters.h"

namespace herdmask::learn {

/// SGD with momentum, or AdamW. Unlike LibTorch's optimizers it updates all tensors in a few
/// calls, which is most of a small network's step on a GPU, and its state is plain named tensors.
class Descent {
 public:
  Descent(const NamedTensors& parameters, const Schedule& schedule);

  /// Takes step number `step`, from 0, and clears the gradients. If they are not finite, it
  /// changes nothing and returns false.
  bool step(std::int64_t step, double rate);

  /// Its own tensors, not copies.
  [[nodiscard]] const NamedTensors& state() const { return state_; }

 private:
  Schedule schedule_;
  std::vector<Tensor> learned_, means_, squares_;
  std::vector<Tensor> decayed_;  ///< Convolution weights, but no biases or gains.
  NamedTensors state_;
};

}  // namespace herdmask::learn
