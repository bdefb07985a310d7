#pragma once

#include "nets/xception/size.h"

namespace herdmask::ua_mhff {

/// The defaults are the paper's. With neither addition, the network is plain DeepLabv3+.
struct NetworkConfig {
  int side = 512;  ///< An image is scaled until its shorter side is this long.
  xception::Size backbone;
  bool multi_head = true;  ///< Layer-by-layer multi-head feature fusion.
  bool attention = true;   ///< Upsampling attention.

  /// Throws InputError for a network that cannot be built.
  void check() const;
};

}  // namespace herdmask::ua_mhff
