#pragma once

#include <deque>

#include "engine/encoding.h"
#include "engine/outline.h"

namespace herdmask {

/// The networks' answer to where one animal is.
struct Sighting {
  LogitMap map;
  float quality = 0;   ///< Estimated IoU.
  float presence = 0;  ///< A logit: above zero if the animal is there at all.
  Tensor token;
};

/// The decoder's three readings of a region that covers `area`, the surest first.
std::vector<Sighting> readings_of(const sam2::Decoded& decoded, cv::Rect2f area);

/// What SAM 2.1 remembers of one animal. Memories are kept by their place in the frame, so each
/// frame may be encoded through a different view.
struct AnimalMemory {
  struct Frame {
    cv::Rect2f area;
    Tensor values;  ///< [tokens down, tokens across, 64]
  };
  struct Pointer {
    int step;
    Tensor values;
  };

  /// How many tracked frames to attend to. SAM 2.1 as published takes six.
  std::size_t recent_frames = 2;

  int step = 0;  ///< The frames remembered so far.
  std::deque<Frame> labelled;
  std::deque<Frame> recent;  ///< Newest first.
  std::deque<Pointer> labelled_pointers;
  std::deque<Pointer> recent_pointers;

  /// Remembers a person's mask, and forgets the tracked frames that it corrects.
  void label(const Networks& networks, const Encoding& encoding, const sam2::Region& region,
             const Mask& mask);
  void remember(const Networks& networks, const Encoding& encoding, const sam2::Region& region,
                const Sighting& sighting);

  /// Looks for the animal in a region.
  [[nodiscard]] std::vector<Sighting> look(const Networks& networks, const Encoding& encoding,
                                           const sam2::Region& region) const;
};

}  // namespace herdmask
