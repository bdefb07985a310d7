#pragma once

#include <optional>
#include <span>

#include "nets/fcn/head.h"
#include "nets/fcn/targets.h"
#include "nets/network_file.h"
#include "nets/xception/xception_fcn.h"

namespace herdmask::fcn {

/// A head for the shared encoder, and the paper's whole network.
inline constexpr FileKind finder_file{"finder", 1};
inline constexpr FileKind xception_file{"xception-fcn", 1};

struct Config {
  /// Xception-FCN's, or 0 for a head on the shared encoder.
  double backbone_width = 0;
  std::int64_t classes = 1;

  static Config of(const NetworkFile& file);
  void store(NetworkFile& file) const;

  [[nodiscard]] std::vector<Level> levels() const;
  [[nodiscard]] FileKind kind() const { return backbone_width > 0 ? xception_file : finder_file; }
};

class Network {
 public:
  Network(Parameters& parameters, const Config& config);

  /// Takes the shared encoder's maps at strides 8 and 16, or for Xception-FCN the pixels.
  Maps operator()(std::span<const Tensor> inputs) const { return head_(levels(inputs)); }
  /// What the head would be given.
  [[nodiscard]] std::vector<Tensor> levels(std::span<const Tensor> inputs) const;

 private:
  std::optional<xception::XceptionFcn> backbone_;
  Head head_;
};

/// The file with an untrained classifier for this many classes in place of its own.
NetworkFile with_classes(NetworkFile file, std::int64_t classes);

}  // namespace herdmask::fcn
