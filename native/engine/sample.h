#pragma once

#include <span>
#include <vector>

#include "engine/encoding.h"
#include "learn/augment.h"
#include "learn/training.h"
#include "nets/fcn/network.h"

// What the FCN head looks at and learns from.

namespace herdmask {

/// A rectangle of an image as the head's backbone takes it: the encoder's maps, or for
/// Xception-FCN the pixels.
struct Seen {
  cv::Size image_size;
  cv::Rect view;
  std::vector<Tensor> inputs;  ///< Each [1, channels, height, width].

  static Seen of(const Encoding& encoding);
  static Seen of(const Image& image, cv::Rect view, cv::Size input_size);

  [[nodiscard]] bool has_pixels() const { return inputs.size() == 1; }
  [[nodiscard]] cv::Size input_size() const;
};

/// What is known of an image.
struct Truth {
  std::vector<Mask> animals;
  std::vector<int> classes;  ///< For each animal, or empty if they are all of the first.
  Mask ignored;              ///< Neither animal nor background.

  /// `view` of the image on a grid: each animal's number from 1, or 0, or learn::void_id.
  [[nodiscard]] cv::Mat1b ids(cv::Rect view, cv::Size grid) const;
};

/// One view to learn from. It takes about a kilobyte a token.
struct Sample {
  std::vector<Tensor> inputs;
  fcn::Targets targets;

  static Sample of(const Seen& seen, const Truth& truth);
  /// `ids` cover the view, on a grid of any size.
  static Sample of(const Seen& seen, const cv::Mat1b& ids, std::span<const int> classes);
};

/// See OneShot::augmented.
learn::Scene augmented_scene(const Image& image, const Truth& truth, double scale, cv::Size size,
                             bool strong, learn::Random& random);

/// The loss on samples of one shape. The network must outlive it.
learn::Lesson lesson_on(const fcn::Network& network, std::span<const Sample* const> batch,
                        const Runtime& runtime);

}  // namespace herdmask
