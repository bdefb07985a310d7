#pragma once

#include <deque>
#include <vector>

#include "engine/one_shot.h"
#include "engine/shape.h"

namespace herdmask {

/// What is known of a frame, in its pixels.
struct Marks {
  std::vector<Shape> animals;
  std::vector<cv::Rect2f> doubtful;  ///< Here, whatever is none of those is not taught.
};

/// A frame that the head is to learn from, cut down so that it can wait in a checkpoint. Making
/// one takes a few milliseconds: all that is slow is left until the head is trained.
struct Lesson {
  /// Each pixel's animal from 1, or 0 for background, or 255 for what is not taught.
  cv::Mat1b ids;
  /// Either the pixels, of the same size, or what the encoder made of them.
  Image picture;
  std::deque<Tensor> maps;
  /// If false, whatever looks like the marked animals is not taught as background.
  bool others_are_background = false;

  static Lesson of(const Image& image, cv::Rect part, const Marks& marks);
  /// Of a large encoding, only a part round `focus` is kept.
  static Lesson of(const Encoding& encoding, cv::Point2f focus, const Marks& marks);

  struct Views {
    /// At the scale of a search, at that at which animals are outlined, or both.
    bool far = true;
    bool close = false;
    int augmented = 0;  ///< At the closer of those scales.
    bool strong = false;
  };
  /// A picture gives the views asked for, and maps give the one that they are.
  [[nodiscard]] std::vector<Sample> samples(const OneShot& head, const Views& views,
                                            learn::Random random) const;
};

}  // namespace herdmask
