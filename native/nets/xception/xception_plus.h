#pragma once

#include <array>
#include <vector>

#include "nets/xception/blocks.h"
#include "nets/xception/size.h"

namespace herdmask::xception {

/// The backbone of DeepLabv3+, whose last blocks dilate and so stop at a stride of 16.
class XceptionPlus {
 public:
  /// At strides 2, 4, 8 and 16.
  using Features = std::array<Tensor, 4>;
  static constexpr std::array<std::int64_t, 4> full_widths{128, 256, 728, 2048};

  XceptionPlus(const Scope& scope, std::int64_t in, Size size);

  Features operator()(const Tensor& x) const;

 private:
  std::vector<Conv> stem_;
  std::vector<Block> entry_;
  std::vector<Block> middle_;
  std::vector<Separable> exit_;
};

}  // namespace herdmask::xception
