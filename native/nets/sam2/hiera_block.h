#pragma once

#include <cstdint>

#include "kernels/attention.h"
#include "kernels/chain.h"
#include "nets/weights.h"

namespace herdmask::sam2 {

/// Attention, then a feed-forward layer. The first block of a later stage also widens the tokens
/// and pools each four consecutive ones.
class HieraBlock {
 public:
  HieraBlock(const Runtime& runtime, const Weights& weights, std::int64_t heads);

  /// Attends everywhere if `windows` is empty.
  Tensor operator()(const Tensor& tokens, Windows windows) const;

 private:
  Runtime runtime_;
  std::int64_t heads_;
  bool pools_;
  Tensor padding_key_;
  Tensor padding_value_;
  Chain project_;         ///< Keys and values, then queries unless the block pools.
  Chain project_pooled_;  ///< Queries and the shortcut, if it does.
  Chain finish_;
};

}  // namespace herdmask::sam2
