#include "learn/losses.h"

#include <ATen/ops/softplus.h>

namespace herdmask::learn {
namespace {

Tensor total(const Tensor& map) { return map.sum({1, 2, 3}); }

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& truth, const Tensor& counted) {
  const Tensor surprise = at::softplus(logits) - logits * truth;
  return total(surprise * counted) / (total(counted) + 1e-3);
}

Tensor normalised_focal_loss(const Tensor& logits, const Tensor& truth, const Tensor& counted) {
  return cross_entropy(logits, truth, (logits.detach().sigmoid() - truth).square_().mul_(counted));
}

Tensor soft_iou_loss(const Tensor& logits, const Tensor& truth, const Tensor& counted) {
  const Tensor chance = logits.sigmoid() * counted;
  const Tensor both = total(chance * truth);
  return 1 - (both + 1) / (total(chance) + total(truth * counted) - both + 1);
}

}  // namespace herdmask::learn
