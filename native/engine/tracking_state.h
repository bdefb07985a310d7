#pragma once

#include <string>
#include <string_view>

#include "engine/key_frame.h"
#include "engine/scene.h"

namespace herdmask {

/// All that the propagator knows just after a key frame.
struct TrackingState {
  Tracks tracks;
  cv::Mat1b grey;  ///< The key frame; empty before the first.
  Shapes shapes;
  Scene scene;
  int spacing = 2;  ///< The most frames until the next key frame.
  int frames_since_search = 0;

  [[nodiscard]] std::string serialize() const;
  /// Throws InputError if the bytes are damaged or of a newer format.
  static TrackingState parse(std::string_view bytes, at::Device device);
};

}  // namespace herdmask
