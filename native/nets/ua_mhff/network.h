#pragma once

#include <span>
#include <vector>

#include "nets/network_file.h"
#include "nets/ua_mhff/blocks.h"
#include "nets/ua_mhff/config.h"
#include "nets/xception/xception_plus.h"

namespace herdmask::ua_mhff {

inline constexpr FileKind network_file{"ua-mhff", 1};

NetworkConfig network_config_of(const NetworkFile& file);
std::map<std::string, std::string> settings_of(const NetworkConfig& config);

/// UA-MHFF-DeepLabv3+ on Xception+: an image and its clicks in, one animal out.
class Network {
 public:
  static constexpr int stride = 16;

  Network(const Scope& scope, const NetworkConfig& config);

  /// `rgb` is uint8 [batch, height, width, 3], both multiples of the stride, with a list of clicks
  /// for each image. Returns float32 logits, [batch, 1, height, width].
  Tensor operator()(const Tensor& rgb, std::span<const std::vector<Click>> clicks) const;

 private:
  /// A skip connection and its place in the decoder.
  struct Rung {
    int level;
    Conv reduce;
    Fusion fuse;
  };

  c10::Device device_;
  xception::XceptionPlus backbone_;
  Aspp aspp_;
  std::vector<Rung> rungs_;
  std::vector<Conv> head_;
};

}  // namespace herdmask::ua_mhff
