#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "geometry/prompt.h"

namespace herdmask {

enum class ClickMode {
  /// The centre of the largest circle that fits in an error: the protocol of RITM.
  centre,
  /// Anywhere in that error that is at least a quarter as deep as its centre, as people click.
  off_centre,
  /// As in the UA-MHFF paper: anywhere well inside the animal, or in a band round it.
  random,
};

/// The UA-MHFF paper's distances, in pixels, for random clicks.
struct ClickMargins {
  float inside = 0;          ///< P1: a positive click from the background.
  float positive_apart = 0;  ///< P2
  float outside = 0;         ///< N1: a negative click from the animal, at least.
  float reach = 0;           ///< N2: and at most.
  float negative_apart = 0;  ///< N3

  static ClickMargins draw(cv::RNG& random);
};

/// A click on or near `truth` that keeps the margins from its edge and from `earlier` clicks of its
/// kind. Margins that leave no room are halved. There is none if every pixel is taken.
std::optional<Click> random_click(const Mask& truth, const Mask& ignored, bool positive,
                                  std::span<const Click> earlier, ClickMargins margins,
                                  cv::RNG& random);

/// A simulated person correcting one animal's outline. Cost follows the error's box.
class Clicker {
 public:
  explicit Clicker(Mask truth, Mask ignored = {}, ClickMode mode = ClickMode::centre,
                   std::uint64_t seed = 1);

  /// The next click, on a pixel's centre. It is positive if the missed part is the deeper error.
  /// There is none once every wrong pixel has been clicked.
  std::optional<Click> next(const Mask& predicted, std::span<const Click> earlier);

 private:
  Mask truth_;
  Mask ignored_;
  ClickMode mode_;
  cv::RNG random_;
  ClickMargins margins_;
};

}  // namespace herdmask
