#pragma once

#include <array>
#include <vector>

#include "nets/xception/blocks.h"
#include "nets/xception/size.h"

namespace herdmask::xception {

/// The cattle paper's backbone: twenty layers of Xception, with max pooling between its blocks.
class XceptionFcn {
 public:
  /// Of the maps after layers 5, 8, 11, 17 and 20.
  static constexpr std::array<std::int64_t, 5> strides{4, 8, 16, 16, 32};
  static std::array<std::int64_t, 5> channels(double width);

  /// `width` multiplies every layer's channels.
  XceptionFcn(const Scope& scope, double width);

  /// Takes uint8 [batch, 3, height, width], and returns those five maps.
  std::vector<Tensor> operator()(const Tensor& rgb) const;

 private:
  std::vector<Conv> stem_;
  std::vector<Block> blocks_;
};

}  // namespace herdmask::xception
