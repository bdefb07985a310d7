#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/encoding.h"
#include "engine/outline.h"

namespace herdmask {

/// The part of a prompt that has been replayed so far.
struct Asked {
  /// A point deep inside a mask to correct. Given only a mask, or only corrections to it, the
  /// decoder does not take it that anything is there.
  std::optional<cv::Point2f> anchor;
  std::optional<cv::Rect2f> box;
  std::vector<Click> clicks;  ///< The newest last.

  /// The box round all that was said to be the animal.
  [[nodiscard]] cv::Rect2f extent() const;
};

/// Whether the mask runs into an edge of the region that is not the image's.
bool cut_off(const cv::Mat1f& logits, const sam2::Region& region);

/// One mask from SAM's decoder, over the whole of an encoding's view.
struct Proposal {
  LogitMap map;
  int reading = 0;    ///< Which of the decoder's four masks it is.
  float quality = 0;  ///< The decoder's estimate of its IoU.
};

/// Runs the decoder, in a window round `last` or a lone click if that holds the mask. A lone first
/// click is ambiguous, so it gets each distinct reading, the decoder's favourite first. Any other
/// prompt gets one mask.
std::vector<std::shared_ptr<const Proposal>> propose(const Networks& networks,
                                                     const Encoding& encoding, const Asked& asked,
                                                     const LogitMap* last);

/// `map` on another grid. Beyond its area it is `outside`, or else carries on from its edge.
LogitMap resampled(const LogitMap& map, cv::Rect2f area, cv::Size cells,
                   std::optional<float> outside = {});

/// The IoU of two maps on one grid.
double agreement(const LogitMap& a, const LogitMap& b);

}  // namespace herdmask
