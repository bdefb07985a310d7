#include "learn/fcn_loss.h"

#include <ATen/ops/log_softmax.h>
#include <ATen/ops/minimum.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/split_with_sizes.h>

#include "learn/losses.h"

namespace herdmask::learn {
namespace {

/// The areas of an octagon's two boxes, from the reaches to their sides.
Tensor areas(const Tensor& reach) {
  const Tensor lengths = reach.unflatten(1, {2, 2, 2}).sum(3);
  return lengths.select(2, 0) * lengths.select(2, 1);
}

}  // namespace

Tensor fcn_loss(const fcn::Maps& maps, const fcn::Targets& targets) {
  const auto planes = at::split_with_sizes(targets.tokens, {1, 1, 8, 1, 1}, 1);
  const Tensor &core = planes[0], &core_weight = planes[1], &reach = planes[2];
  const Tensor share = planes[3] / (planes[3].sum() + 1e-3);

  // The batch is scored as one picture, so that a view with no animal does not dominate.
  const auto as_one = [](const Tensor& map) { return map.transpose(0, 1); };
  const Tensor logits = as_one(maps.foreground);
  const Tensor truth = as_one(targets.foreground.narrow(1, 0, 1));
  const Tensor counted = as_one(targets.foreground.narrow(1, 1, 1));
  Tensor loss =
      (cross_entropy(logits, truth, counted) + 0.5 * soft_iou_loss(logits, truth, counted)).sum();

  // Most tokens are plain background, so each counts by how wrong it is.
  const Tensor wrongness = (maps.core.detach().sigmoid() - core).abs_().mul_(core_weight);
  const Tensor surprise = at::softplus(maps.core) - maps.core * core;
  loss = loss + 2 * (surprise * wrongness).sum() / ((core * core_weight).sum() + 10);

  const Tensor both = areas(at::minimum(maps.reach, reach));
  const Tensor either = areas(maps.reach) + areas(reach) - both;
  loss = loss + 0.75 * (((either + 0.1) / (both + 0.1)).log() * share).sum();

  if (!maps.classes.defined()) return loss;
  return loss - (at::log_softmax(maps.classes, 1).gather(1, planes[4].to(at::kLong)) * share).sum();
}

}  // namespace herdmask::learn
