#pragma once

#include <string_view>

#include "nets/ua_mhff/network.h"
#include "nets/ua_mhff/refiner.h"

namespace herdmask {

/// The bytes of those files in models/, which are compiled in.
std::string_view shipped_refiner();
std::string_view shipped_finder();

struct LoadedRefiner {
  NetworkFile file;  ///< Kept, for adapting.
  ua_mhff::Refiner network;
  bool blind = false;  ///< It was trained on another encoder's features, so it does without.
};

/// The paper's own network, which answers clicks with no SAM.
struct LoadedUaMhff {
  Runtime runtime;
  ua_mhff::NetworkConfig config;
  ua_mhff::Network network;
};

/// The cattle paper's own network, which tracks with no SAM. It is rebuilt whenever it learns.
struct LoadedXceptionFcn {
  Runtime runtime;
  NetworkFile file;
};

}  // namespace herdmask
