#pragma once

#include "kernels/tensor.h"

/// Each takes [batch, 1, height, width] maps: logits, the truth from 0 to 1, and 1 for the pixels
/// that count. Each returns a loss for each sample.
namespace herdmask::learn {

Tensor cross_entropy(const Tensor& logits, const Tensor& truth, const Tensor& counted);

/// Cross-entropy that dwells on the pixels still wrong, however few.
Tensor normalised_focal_loss(const Tensor& logits, const Tensor& truth, const Tensor& counted);

/// One minus the IoU of the probabilities.
Tensor soft_iou_loss(const Tensor& logits, const Tensor& truth, const Tensor& counted);

}  // namespace herdmask::learn
