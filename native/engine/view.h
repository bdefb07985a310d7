#pragma once

#include <span>

#include <opencv2/core.hpp>

namespace herdmask {

/// Where an animal is expected.
struct Whereabouts {
  cv::Rect2f box;
  /// The side of a square as large as its box when nothing hides it.
  float size = 0;
  /// The share of it that is out of sight.
  float hidden = 0;

  /// The box with room to move, and for hidden parts to come back.
  [[nodiscard]] cv::Rect2f surroundings() const;
};

/// The median of their sizes. There must be at least one.
float usual_size(std::span<const Whereabouts> animals);

/// The part of a frame that holds some animals, and the scale that suits their size.
struct View {
  cv::Rect area;
  cv::Size input_size;  ///< For the encoder.

  static View round(std::span<const Whereabouts> animals, cv::Size frame_size);
  /// All of the frame, for a search: finer if animals of `animal_size` would be too small.
  static View whole(cv::Size frame_size, float animal_size = 0);
};

}  // namespace herdmask
