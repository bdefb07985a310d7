#include "learn/descent.h"

#include <cmath>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_foreach_addcdiv.h>
#include <ATen/ops/_foreach_addcmul.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_foreach_sqrt.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

namespace herdmask::learn {
namespace {

constexpr double momentum = 0.9;
constexpr double square_momentum = 0.99;
constexpr double longest_gradient = 5;

}  // namespace

Descent::Descent(const NamedTensors& parameters, const Schedule& schedule) : schedule_(schedule) {
  for (const auto& [name, tensor] : parameters) {
    if (!tensor.requires_grad()) continue;
    learned_.push_back(tensor);
    if (tensor.dim() > 1) decayed_.push_back(tensor);
    means_.push_back(state_["descent.mean." + name] = at::zeros_like(tensor));
    if (schedule.optimizer == Optimizer::adamw) {
      squares_.push_back(state_["descent.square." + name] = at::zeros_like(tensor));
    }
  }
}

bool Descent::step(std::int64_t step, double rate) {
  const at::NoGradGuard no_gradients;
  std::vector<Tensor> gradients;
  for (const Tensor& tensor : learned_) {
    gradients.push_back(tensor.grad().defined() ? tensor.grad() : at::zeros_like(tensor));
    tensor.mutable_grad().reset();
  }
  const auto length = at::stack(at::_foreach_norm(gradients)).norm().item<double>();
  if (!std::isfinite(length)) return false;
  if (length > longest_gradient) at::_foreach_mul_(gradients, longest_gradient / length);

  // Under momentum, decay that is added to the gradient acts this much more strongly.
  const bool sgd = schedule_.optimizer == Optimizer::sgd;
  at::_foreach_mul_(decayed_, 1 - rate * schedule_.weight_decay / (sgd ? 1 - momentum : 1));
  at::_foreach_mul_(means_, momentum);
  at::_foreach_add_(means_, gradients);
  if (sgd) {
    at::_foreach_add_(learned_, means_, -rate);
    return true;
  }
  at::_foreach_mul_(squares_, square_momentum);
  at::_foreach_addcmul_(squares_, gradients, gradients);
  const auto share = [&](double kept) { return (1 - kept) / (1 - std::pow(kept, step + 1)); };
  const std::vector<Tensor> spreads = at::_foreach_sqrt(squares_);
  at::_foreach_add_(spreads, 1e-7);
  at::_foreach_addcdiv_(learned_, means_, spreads,
                        -rate * share(momentum) / std::sqrt(share(square_momentum)));
  return true;
}

}  // namespace herdmask::learn
