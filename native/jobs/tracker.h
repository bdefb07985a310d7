#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/propagator.h"
#include "geometry/prompt.h"

namespace herdmask {

/// What a job needs of a Propagator, whose contract it shares. Tests put a quick one in its place.
class Tracker {
 public:
  virtual ~Tracker() = default;

  virtual std::vector<TrackedFrame> push(FrameToTrack frame) = 0;
  virtual std::vector<TrackedFrame> finish() = 0;
  [[nodiscard]] virtual std::string checkpoint() const = 0;
};

/// The engine, as a tracking job sees it.
struct Tracking {
  /// Saved work is reused only by the same version.
  std::string version;
  /// A tracker that carries on from the checkpoint, or a new one if that is empty.
  std::function<std::unique_ptr<Tracker>(std::string_view checkpoint)> start;
  /// The animal that clicks or a box point out.
  std::function<Mask(const Image& image, const Prompt& prompt)> outline;
};

Tracking tracking_with(const std::shared_ptr<const Model>& model,
                       const PropagatorOptions& options = {});

}  // namespace herdmask
