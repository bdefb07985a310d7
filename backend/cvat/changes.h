#pragma once

#include <memory>
#include <vector>

#include <nlohmann/json.hpp>

#include "cvat/herd.h"

namespace herdmask::cvat {

/// What to send to CVAT.
struct Changes {
  std::vector<Json> new_tracks;
  /// Tracks with new keyframes of ours. A person's keyframes are in them exactly as they were read.
  std::vector<Json> updated_tracks;
  std::vector<Json> new_masks;
  std::vector<Json> stale_masks;

  [[nodiscard]] bool empty() const {
    return new_tracks.empty() && updated_tracks.empty() && new_masks.empty() && stale_masks.empty();
  }
};

/// Turns one animal's masks, frame after frame, into changes that leave it one shape on each.
class Drawing {
 public:
  virtual ~Drawing() = default;

  virtual void add(int frame, const Mask& mask) = 0;
  /// Notes all that it makes in the ledger.
  virtual void finish(Changes& changes) = 0;
};

/// Fills in the subject's track, or makes it one.
std::unique_ptr<Drawing> track_drawing(const Subject& subject, const Job& job, Ledger& ledger);

/// A mask on each frame, in `group`. CVAT has no tracks of masks.
std::unique_ptr<Drawing> mask_drawing(const Subject& subject, Id group, const Json& annotations,
                                      const Job& job, Ledger& ledger);

}  // namespace herdmask::cvat
