#include "kernels/chain.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>

#include "kernels/tuned/kernels.h"

namespace herdmask {
namespace {

Tensor rotated(const Tensor& x, const Tensor& table, std::int64_t columns) {
  const std::int64_t half = table.size(1) / 2;
  const Tensor pairs = x.slice(1, 0, columns).reshape({x.size(0), -1, 2, half});
  const Tensor a = pairs.select(2, 0);
  const Tensor b = pairs.select(2, 1);
  const Tensor cosine = table.slice(1, 0, half).unsqueeze(1);
  const Tensor sine = table.slice(1, half).unsqueeze(1);
  const Tensor turned = at::cat({a * cosine - b * sine, b * cosine + a * sine}, 2);
  return at::cat({turned.flatten(1), x.slice(1, columns)}, 1);
}

Tensor run_in_torch(std::span<const Chain::Step> steps, Tensor x, at::TensorList operands) {
  const std::int64_t rows = x.size(0);
  const auto* operand = operands.begin();
  Tensor kept;
  for (const Chain::Step& step : steps) {
    const auto& [weight, bias] = step.affine;
    switch (step.kind) {
      case Chain::Kind::linear:
        x = at::linear(x.reshape({-1, weight.size(1)}).to(weight.dtype()), weight, bias);
        break;
      case Chain::Kind::norm:
        x = at::layer_norm(x.reshape({-1, weight.size(0)}).to(at::kFloat), weight.sizes(), weight,
                           bias, step.epsilon);
        break;
      case Chain::Kind::keep:
        kept = x;
        break;
      case Chain::Kind::add_kept:
        x = x + kept;
        break;
      case Chain::Kind::add:
        x = x + *operand++;
        break;
      case Chain::Kind::rotate:
        x = rotated(x, *operand++, step.count);
        break;
      case Chain::Kind::pool:
        x = x.reshape({rows, step.count, -1}).amax(1);
        break;
    }
    x = x.reshape({rows, -1});
    if (step.activation == Activation::relu) x = x.relu();
    if (step.activation == Activation::gelu) x = at::gelu(x);
  }
  return x.to(at::kFloat);
}

}  // namespace

Chain& Chain::then(Step step) {
  steps_.push_back(std::move(step));
  return *this;
}

Chain& Chain::linear(const Affine& layer, Activation activation) {
  TORCH_CHECK(layer.weight.dim() == 2 && layer.bias.numel() == layer.weight.size(0),
              "a linear layer has weight ", layer.weight.sizes(), " and bias ", layer.bias.sizes());
#if HERDMASK_TUNED_KERNELS
  if (runtime_.tuned) {
    return then({.kind = Kind::linear,
                 .activation = activation,
                 .product = tuned::pack(layer, runtime_.precision)});
  }
#endif
  const auto type = runtime_.precision == Precision::float32 ? at::kFloat : at::kBFloat16;
  return then(
      {.kind = Kind::linear,
       .affine = {layer.weight.to(runtime_.device, type), layer.bias.to(runtime_.device, type)},
       .activation = activation});
}

Chain& Chain::norm(const Affine& layer, float epsilon, Activation activation) {
  TORCH_CHECK(layer.weight.dim() == 1 && layer.weight.sizes() == layer.bias.sizes(),
              "a norm has weight ", layer.weight.sizes(), " and bias ", layer.bias.sizes());
  return then({.kind = Kind::norm,
               .affine = {layer.weight.to(runtime_.device).contiguous(),
                          layer.bias.to(runtime_.device).contiguous()},
               .activation = activation,
               .epsilon = epsilon});
}

Chain& Chain::keep() { return then({.kind = Kind::keep}); }

Chain& Chain::add_kept() { return then({.kind = Kind::add_kept}); }

Chain& Chain::add(Activation activation) {
  return then({.kind = Kind::add, .activation = activation});
}

Chain& Chain::rotate(std::int64_t columns) {
  return then({.kind = Kind::rotate, .count = columns});
}

Chain& Chain::pool(std::int64_t parts) { return then({.kind = Kind::pool, .count = parts}); }

Tensor Chain::operator()(const Tensor& input, at::TensorList operands) const {
#if HERDMASK_TUNED_KERNELS
  if (runtime_.tuned) return tuned::run(steps_, input, operands);
#endif
  return run_in_torch(steps_, input, operands);
}

}  // namespace herdmask
