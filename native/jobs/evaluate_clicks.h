#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "common/progress.h"
#include "formats/annotations.h"
#include "formats/plot.h"
#include "measure/clicker.h"
#include "media/image.h"

namespace herdmask {

/// An animal that is not outlined well enough by then is scored this.
inline constexpr int most_clicks = 20;

/// Answers all the clicks so far on one image.
using Outliner = std::function<Mask(const Prompt& prompt)>;
/// What is being measured. It is called once an image, to do the work that all clicks share.
using ClickModel = std::function<Outliner(const Image& image)>;

struct ClickEvaluationOptions {
  ClickMode mode = ClickMode::centre;
  std::uint64_t seed = 1;
  /// Goes on clicking after 90% IoU, which only the curve needs.
  bool whole_curve = false;
  Progress progress;
};

/// How one animal went, click by click.
struct ClickTrial {
  std::string image;
  int id = 0;
  std::vector<double> iou;
  std::vector<double> seconds;

  /// The first click count that reaches this IoU, or else most_clicks.
  [[nodiscard]] int clicks_to(double target) const;
};

struct ClickScores {
  std::vector<ClickTrial> trials;
  int images = 0;
  double image_seconds = 0;  ///< Spent in the ClickModel, on all images together.

  /// NoC: the mean number of clicks to this IoU.
  [[nodiscard]] double clicks_to(double target) const;
  /// Animals scored most_clicks, which as in RITM includes a success on the last click.
  [[nodiscard]] int failures(double target) const;
  /// An animal that was left earlier keeps its last IoU.
  [[nodiscard]] double mean_iou(int clicks) const;
  /// Without the work done once an image.
  [[nodiscard]] double seconds_per_click() const;
  /// With it, and with the clicks up to this IoU.
  [[nodiscard]] double seconds_per_animal(double target) const;
  /// Mean IoU against clicks.
  [[nodiscard]] PlotLine curve(std::string name) const;
};

/// Outlines every animal of `images`, which come from read_dataset, with a simulated person's
/// clicks. Throws InputError if none of them has a mask.
ClickScores evaluate_clicks(std::span<const StoredImage> images, const ClickModel& model,
                            const ClickEvaluationOptions& options = {});

}  // namespace herdmask
