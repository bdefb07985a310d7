#include "measure/clicker.h"

#include <algorithm>
#include <array>

#include <opencv2/imgproc.hpp>

#include "geometry/depth.h"

namespace herdmask {
namespace {

/// The paper's most clicks of either kind.
constexpr int most_random_clicks = 10;

cv::Rect grown(cv::Rect box, int margin) {
  return box - cv::Point(margin, margin) + cv::Size(2 * margin, 2 * margin);
}

Click click_on(cv::Point pixel, bool positive) {
  return {cv::Point2f(pixel) + cv::Point2f(0.5F, 0.5F), positive};
}

std::optional<cv::Point> any_pixel(const cv::Mat1b& allowed, cv::RNG& random) {
  std::vector<cv::Point> pixels;
  cv::findNonZero(allowed, pixels);
  if (pixels.empty()) return {};
  return pixels[random.uniform(0, static_cast<int>(pixels.size()))];
}

/// How deep each pixel lies in the part of one mask that another lacks.
struct ErrorDepth {
  ErrorDepth(const Mask& has, const Mask& lacks, const Mask& ignored,
             std::span<const Click> clicked) {
    if (has.empty()) return;
    const cv::Rect box = has.box();
    const cv::Mat1b wrong = has.pixels() & ~(lacks.crop(box) | ignored.crop(box));
    const Mask error(has.image_size(), wrong, box.tl());
    if (error.empty()) return;
    region = grown(error.box(), 1);
    depth = distance_to_zero(error.crop(region));
    for (const Click& click : clicked) {
      const cv::Point pixel = click.pixel(has.image_size());
      if (region.contains(pixel)) depth(pixel - region.tl()) = 0;
    }
    // Not cv::minMaxLoc, which does not promise the first of equal peaks.
    const float* first = depth[0];
    const int index = static_cast<int>(std::max_element(first, first + depth.total()) - first);
    peak = first[index];
    centre = {index % depth.cols, index / depth.cols};
  }

  [[nodiscard]] cv::Point off_centre(cv::RNG& random) const {
    cv::Mat1b deep = depth >= peak / 4;
    cv::floodFill(deep, centre, 1);
    return any_pixel(deep == 1, random).value_or(centre);
  }

  cv::Rect region;
  cv::Mat1f depth;
  float peak = 0;
  cv::Point centre;  ///< Within the region.
};

}  // namespace

ClickMargins ClickMargins::draw(cv::RNG& random) {
  const auto one_of = [&](std::initializer_list<float> values) {
    return values.begin()[random.uniform(0, static_cast<int>(values.size()))];
  };
  return {one_of({5, 10, 15, 20}), one_of({7, 10, 20}), one_of({15, 40, 60}), 80,
          one_of({10, 15, 25})};
}

std::optional<Click> random_click(const Mask& truth, const Mask& ignored, bool positive,
                                  std::span<const Click> earlier, ClickMargins margins,
                                  cv::RNG& random) {
  if (truth.empty()) return {};
  const cv::Size size = truth.image_size();
  const cv::Rect region = positive ? grown(truth.box(), 1)
                                   : grown(truth.box(), cvCeil(margins.reach)) & cv::Rect({}, size);
  const cv::Mat1b animal = truth.crop(region);
  const cv::Mat1f depth = distance_to_zero(positive ? animal : cv::Mat1b(~animal));
  cv::Mat1b side = ~ignored.crop(region);
  if (!positive) side &= depth < margins.reach;

  float edge = positive ? margins.inside : margins.outside;
  float apart = positive ? margins.positive_apart : margins.negative_apart;
  for (;; edge /= 2, apart /= 2) {
    cv::Mat1b allowed = side & (depth > edge);
    for (const Click& click : earlier) {
      if (click.positive != positive) continue;
      cv::circle(allowed, click.pixel(size) - region.tl(), cvFloor(apart), 0, cv::FILLED);
    }
    if (const auto pixel = any_pixel(allowed, random)) {
      return click_on(*pixel + region.tl(), positive);
    }
    if (edge < 1 && apart < 1) return {};
  }
}

Clicker::Clicker(Mask truth, Mask ignored, ClickMode mode, std::uint64_t seed)
    : truth_(std::move(truth)),
      ignored_(std::move(ignored)),
      mode_(mode),
      random_(seed * 0x9E3779B97F4A7C15),  // OpenCV's generator starts alike from nearby seeds.
      margins_(ClickMargins::draw(random_)) {}

std::optional<Click> Clicker::next(const Mask& predicted, std::span<const Click> earlier) {
  const ErrorDepth missed(truth_, predicted, ignored_, earlier);
  const ErrorDepth extra(predicted, truth_, ignored_, earlier);
  const bool positive = missed.peak > extra.peak;
  const ErrorDepth& worst = positive ? missed : extra;
  if (worst.peak == 0) return {};
  if (mode_ == ClickMode::random) {
    for (const bool kind : {positive, !positive}) {
      if (std::ranges::count(earlier, kind, &Click::positive) >= most_random_clicks) continue;
      if (auto click = random_click(truth_, ignored_, kind, earlier, margins_, random_))
        return click;
    }
    return {};
  }
  const cv::Point pixel = mode_ == ClickMode::centre ? worst.centre : worst.off_centre(random_);
  return click_on(pixel + worst.region.tl(), positive);
}

}  // namespace herdmask
