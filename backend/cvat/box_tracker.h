#pragma once

#include "engine/shared_cache.h"
#include "http/json_view.h"
#include "http/message.h"
#include "inference/inference.h"

namespace herdmask::cvat {

/// The function herdmask-track, which CVAT calls for each frame that the annotator steps to.
///
/// Boxes that start together are tracked together. Their memory stays here, and each box's state
/// names it and holds the last box, to start again from if the memory has been dropped. A step
/// makes a new memory and leaves the old, as CVAT may send a state twice.
class BoxTracker {
 public:
  explicit BoxTracker(Inference& inference) : inference_(inference) {}

  http::Response track(const http::JsonView& call);

 private:
  Inference& inference_;
  SharedCache memories_{std::size_t{128} << 20};
};

}  // namespace herdmask::cvat
