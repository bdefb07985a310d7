#pragma once

// How one click becomes a turn of the refiner. Answering clicks and training both go by these
// rules, so that the refiner meets in use what it met in training.

#include <memory>
#include <span>
#include <vector>

#include "engine/proposer.h"
#include "nets/ua_mhff/refiner.h"

namespace herdmask {

/// What the refiner is to do about the newest click.
struct Plan {
  std::shared_ptr<const Proposal> proposal;  ///< The decoder's latest mask.
  cv::Rect window;        ///< A square round the animal. It may reach outside the image.
  bool proposed = false;  ///< The proposal is new.
  bool anywhere = false;  ///< The decoder has changed its mind about which animal is meant.
};

/// A plan for each reading of the first click, box or mask.
std::vector<Plan> plan_first_turn(const Networks& networks, const Encoding& encoding,
                                  const Asked& asked, const LogitMap* mask = nullptr);

/// `outline` is what came of `last`, and what the newest click was put on. The decoder is left out
/// of late and small corrections, unless the animal is large.
Plan plan_next_turn(const Networks& networks, const Encoding& encoding, const Asked& asked,
                    const Plan& last, const LogitMap& outline);

/// The window that suits an animal in this box.
cv::Rect window_round(cv::Rect2f animal, cv::Size image_size);

/// How far the click is from the nearest cell that agrees with it, in the image's pixels: 0 if the
/// map obeys it, or if no cell does.
float depth_of(const Click& click, const LogitMap& map);

/// `previous` is over the plan's window.
ua_mhff::Turn turn_of(const Plan& plan, std::span<const Click> clicks, const LogitMap& previous);

/// The plan's proposal over its window, as the refiner takes it.
LogitMap proposal_in_window(const Plan& plan, int side);
/// The same for the outline before this turn, which is null on the first.
LogitMap previous_in_window(const Plan& plan, const LogitMap* outline, int side);

/// What the refiner studies of a window, as a batch of one. `picture` shows the whole image, at
/// any scale. If `blind`, the encoder's features are left at zero.
ua_mhff::Scenery scenery_of(const Image& picture, const Encoding& encoding, cv::Rect window,
                            int side, bool blind);

/// A rectangle of an image as `size` pixels. `pixels` shows all of that image, at any scale.
cv::Mat part_of(const cv::Mat& pixels, cv::Size image_size, cv::Rect part, cv::Size size);

/// The refiner's logits for one window as an outline: tidied, and obeying the clicks.
LogitMap settled(const Tensor& logits, cv::Rect window, std::span<const Click> clicks);

}  // namespace herdmask
