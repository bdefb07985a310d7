#pragma once

// The blocks of UA-MHFF-DeepLabv3+, from "Interactive Dairy Goat Image Segmentation for Precision
// Livestock Farming". The paper's network and the refiner are both made of them.

#include <optional>
#include <span>
#include <vector>

#include "geometry/prompt.h"
#include "nets/conv.h"

namespace herdmask::ua_mhff {

/// For each list of clicks, every cell's Euclidean distance to the nearest positive click and to
/// the nearest negative one: [lists, 2, height, width]. A cell is `cell` of the clicks' units
/// wide. With no click of a kind, the distance is far beyond the map.
Tensor click_distances(std::span<const std::vector<Click>> lists, cv::Size size, float cell,
                       c10::Device device);

/// A distance as a network takes it: 1 on a click, one half at `radius`, and 0 far away.
inline Tensor nearness(const Tensor& distances, double radius) {
  return (distances + radius).reciprocal_().mul_(radius);
}

/// Atrous spatial pyramid pooling: the mean of the whole map and a convolution at each rate of
/// dilation, joined. The rate 1 is pointwise, as in DeepLabv3+.
class Aspp {
 public:
  Aspp(const Scope& scope, std::int64_t in, std::int64_t branch, std::int64_t out,
       const std::vector<std::int64_t>& rates);

  Tensor operator()(const Tensor& x) const;

 private:
  std::vector<Conv> branches_;
  Conv pooled_;
  Conv join_;
};

/// Weighs each low-level channel by what the high-level features hold.
class UpsamplingAttention {
 public:
  UpsamplingAttention(const Scope& scope, std::int64_t high, std::int64_t low,
                      std::int64_t reduction);

  Tensor operator()(const Tensor& high, const Tensor& low) const;

 private:
  Conv squeeze_;
  Conv excite_;
};

struct FusionShape {
  std::int64_t high = 0;
  std::int64_t low = 0;
  std::int64_t out = 0;
  /// Map each input by a convolution of its own before joining them.
  bool multi_head = true;
  bool attention = true;
  std::int64_t reduction = 16;  ///< Of the attention's hidden layer.
};

/// One step up the decoder: joins high-level features to finer, low-level ones.
class Fusion {
 public:
  Fusion(const Scope& scope, const FusionShape& shape);

  Tensor operator()(const Tensor& high, const Tensor& low) const;

 private:
  std::optional<UpsamplingAttention> attention_;
  std::optional<Conv> high_head_, low_head_;
  Conv join_;
};

}  // namespace herdmask::ua_mhff
