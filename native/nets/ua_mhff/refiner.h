#pragma once

#include <array>
#include <span>
#include <vector>

#include "nets/network_file.h"
#include "nets/ua_mhff/blocks.h"

namespace herdmask::ua_mhff {

inline constexpr FileKind refiner_file{"refiner", 1};

struct RefinerConfig {
  int side = 160;  ///< The cells along each side of the window: a multiple of 16.
  std::array<std::int64_t, 4> widths{16, 32, 64, 96};  ///< At strides 2, 4, 8 and 16.
  /// Names the encoder whose features it was trained on. With any other, it does without them.
  std::string encoder;

  static RefinerConfig of(const NetworkFile& file);
  [[nodiscard]] std::map<std::string, std::string> settings() const;
};

/// What the window shows, or what the refiner has made of that: a map for each stride.
using Scenery = std::array<Tensor, 4>;

/// One click's worth of work. Clicks and distances are in the window's cells.
struct Turn {
  std::vector<Click> clicks;  ///< All so far, the newest last. Empty for a box or a mask alone.
  /// How far the newest click lies on the wrong side of the previous outline.
  float depth = 0;
  bool proposed = false;  ///< The decoder has seen the newest click.
  bool anywhere = false;  ///< The whole outline may change, and not just near the click.
  int reading = 0;        ///< Which of the decoder's four masks the proposal is.
  float quality = 0;      ///< The decoder's estimate of its IoU.

  /// Unless `anywhere`, nothing further than this from the newest click changes.
  [[nodiscard]] float reach(int side) const;
};

/// A small UA-MHFF network that corrects an outline inside a square window round one animal.
///
/// The picture and the encoder's features pass through layers of their own, once for a window.
/// Each click then costs only the layers that see the masks and the clicks.
class Refiner {
 public:
  /// Logits are held within this, so that no cell is too sure to be corrected.
  static constexpr float certain = 8;
  /// The channels of what study() takes.
  static constexpr std::array<std::int64_t, 4> scenery_widths{3, 32, 64, 256};

  struct Output {
    Tensor logits;  ///< [batch, 1, side, side]
    Tensor score;   ///< [batch]: the logit of the IoU with the whole animal.
  };

  Refiner(const Scope& scope, const RefinerConfig& config);

  [[nodiscard]] const RefinerConfig& config() const { return config_; }

  /// Takes the picture at full size, and the encoder's maps at strides 4, 8 and 16.
  [[nodiscard]] Scenery study(const Scenery& seen) const;

  /// `proposal` is the decoder's latest mask and `previous` the outline that was clicked on, both
  /// as logits shaped like the output's.
  Output operator()(const Scenery& studied, const Tensor& proposal, const Tensor& previous,
                    std::span<const Turn> turns) const;

 private:
  [[nodiscard]] Tensor score(const Tensor& deep, const Tensor& outline, const Tensor& proposal,
                             const Tensor& facts) const;

  RefinerConfig config_;
  Conv picture_;
  std::vector<Conv> study_;  ///< By stride, as are the next three.
  std::vector<Conv> down_;
  std::vector<Conv> mix_;  ///< From stride 4.
  std::vector<Fusion> up_;
  Aspp aspp_;
  Conv change_;
  Conv judge_, verdict_;
};

}  // namespace herdmask::ua_mhff
