#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/content_key.h"
#include "engine/propagator.h"

namespace herdmask {

/// Of everything that a tracking job stores.
inline constexpr int track_state_format = 1;

/// The results for some frames in a row of one pass, as they are saved.
struct TrackSegment {
  int begin = 0;  ///< The first frame's place in the pass.
  /// How many of the pass's frames the tracker had been given, which is more than it gave out. Its
  /// end counts as one more.
  int seen = 0;
  ContentKey inputs;  ///< Of all that it had been given.
  /// Each from pack_frame, or empty for a damaged frame.
  std::vector<std::string> frames;

  [[nodiscard]] int end() const { return begin + static_cast<int>(frames.size()); }
};

std::string pack_segment(const TrackSegment& segment);
TrackSegment unpack_segment(std::string_view bytes);

/// Masks become run lengths, a few kilobytes each at any resolution.
std::string pack_frame(const TrackedFrame& frame);
TrackedFrame unpack_frame(std::string_view bytes, cv::Size size);

}  // namespace herdmask
