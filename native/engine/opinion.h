#pragma once

#include <span>
#include <vector>

#include "engine/encoding.h"
#include "engine/outline.h"
#include "nets/fcn/head.h"

namespace herdmask {

/// Where the head believes that one animal is.
struct Candidate {
  cv::Point2f core;  ///< In the image's pixels, as is the box.
  cv::Rect2f box;
  float score = 0;  ///< From 0 to 1.
  /// The foreground that is this animal's and no other candidate's.
  LogitMap outline;
};

/// What the head makes of a view.
struct Opinion {
  LogitMap foreground;
  std::vector<Candidate> candidates;  ///< The likeliest first.
  /// For each token, the score of the candidate that it belongs to, or 0.
  LogitMap claims;
  std::vector<LogitMap> classes;  ///< Empty if there is only one.

  static Opinion of(const fcn::Maps& maps, cv::Rect view);

  /// The class with the most votes inside a mask.
  [[nodiscard]] int class_of(const Mask& mask) const;
};

struct Outlined {
  Mask mask;
  float score = 0;  ///< From 0 to 1.
};

/// A score from which an outlined candidate is more likely an animal than not.
inline constexpr float likely_animal = 0.5F;

/// Has the decoder outline each candidate, and scores how well it and the head agree. The result
/// has the surest first and includes doubtful ones. No mask overlaps another, or one of `known`.
std::vector<Outlined> outline_candidates(const Networks& networks, const Encoding& encoding,
                                         const Opinion& opinion, std::span<const Mask> known);

/// The surest first, each less what surer ones or `known` cover. One that they mostly cover is
/// dropped.
std::vector<Outlined> kept_apart(std::vector<Outlined> all, std::span<const Mask> known);

}  // namespace herdmask
