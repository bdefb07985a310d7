#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "engine/opinion.h"
#include "engine/proposer.h"
#include "geometry/difference.h"
#include "kernels/parallel.h"

namespace herdmask {
namespace {

using sam2::Point;

constexpr double least_candidate = 0.2;
/// Round the head's box, the decoder sees this share of its size, and at least this many tokens.
constexpr double margin_share = 0.3;
constexpr double least_margin = 2;
/// Foreground is free to take if its candidate scores less than this share of the taker's.
constexpr double faint_claim = 0.8;
/// A mask that the head and the decoder both rate above this needs no second try.
constexpr double convincing = 0.9;
/// A mask that surer ones cover this much of is one of them again.
constexpr double most_shared = 0.4;

/// One of the decoder's masks.
struct Reading {
  Tensor logits;
  double quality = 0;  ///< The decoder's estimate of its IoU.
  double fit = 0;      ///< Its IoU with the head's outline, which free foreground may add to.
  double gain = 0;     ///< The share that does.

  [[nodiscard]] double merit() const { return fit + (quality + gain) / 2; }
};

Reading best_reading(const Networks& networks, const Encoding& encoding, const Opinion& opinion,
                     const Candidate& candidate, const sam2::Region& region) {
  const cv::Rect2f area = encoding.in_image(region);
  const cv::Size cells(region.width * sam2::token_logits, region.height * sam2::token_logits);
  const cv::Mat1b own = resampled(candidate.outline, area, cells, -1).logits > 0;
  // A head or a tail often votes for an animal of its own, but only faintly.
  const cv::Mat1b free = (opinion.foreground.sampled(area, cells) > 0) & ~own &
                         (opinion.claims.sampled(area, cells) < faint_claim * candidate.score);
  Reading best;
  const auto ask = [&](std::span<const Point> points) {
    const sam2::Decoded decoded = networks.decoder(encoding.features, region, points);
    for (int index = 0; index < 4; ++index) {
      Reading reading{decoded.logits[index], decoded.quality[index]};
      const cv::Mat1b inside = as_map(reading.logits) > 0;
      const double either = cv::countNonZero(inside | own) + 1;
      reading.gain = cv::countNonZero(inside & free) / either;
      reading.fit = cv::countNonZero(inside & own) / either + reading.gain;
      if (reading.merit() >= best.merit()) best = reading;
    }
  };
  const std::array points{encoding.point(candidate.box.tl(), Point::top_left),
                          encoding.point(candidate.box.br(), Point::bottom_right),
                          encoding.point(candidate.core, Point::positive)};
  ask(points);
  // The box parts neighbours, but if it is too tight it cuts off a head.
  if (std::min(best.fit, best.quality) < convincing || best.gain > 0.02)
    ask(std::span(points).last(1));
  return best;
}

Outlined outline(const Networks& networks, const Encoding& encoding, const Opinion& opinion,
                 const Candidate& candidate) {
  const double tokens = std::sqrt(encoding.region_round(candidate.box, 0).tokens());
  const double margin = std::max(least_margin, margin_share * tokens);
  sam2::Region region = encoding.region_round(candidate.box, margin);
  Reading best = best_reading(networks, encoding, opinion, candidate, region);
  if (cut_off(as_map(best.logits), region)) {
    region = encoding.region_round(candidate.box, 3 * margin);
    best = best_reading(networks, encoding, opinion, candidate, region);
  }
  LogitMap map{as_map(best.logits), encoding.in_image(region)};
  map.tidy();
  const double score = std::pow(candidate.score * best.fit, 0.75) * std::sqrt(best.quality);
  return {map.mask(encoding.image_size), static_cast<float>(score)};
}

}  // namespace

std::vector<Outlined> outline_candidates(const Networks& networks, const Encoding& encoding,
                                         const Opinion& opinion, std::span<const Mask> known) {
  std::vector<const Candidate*> asked;
  for (const Candidate& candidate : opinion.candidates) {
    const auto covers = [&](const Mask& mask) { return mask.contains(candidate.core); };
    if (candidate.score >= least_candidate && std::ranges::none_of(known, covers))
      asked.push_back(&candidate);
  }
  networks.enter();
  std::vector<Outlined> all(asked.size());
  for_each_task(std::ssize(asked), [&](std::int64_t index) {
    all[index] = outline(networks, encoding, opinion, *asked[index]);
  });
  return kept_apart(std::move(all), known);
}

std::vector<Outlined> kept_apart(std::vector<Outlined> all, std::span<const Mask> known) {
  std::ranges::stable_sort(all, std::greater(), &Outlined::score);
  std::vector<Mask> taken(known.begin(), known.end());
  std::vector<Outlined> kept;
  for (Outlined& one : all) {
    Mask rest = without(one.mask, taken);
    if (rest.empty() || rest.area() < (1 - most_shared) * one.mask.area()) continue;
    one.score *= 1.0 * rest.area() / one.mask.area();
    one.mask = std::move(rest);
    taken.push_back(one.mask);
    kept.push_back(std::move(one));
  }
  std::ranges::stable_sort(kept, std::greater(), &Outlined::score);
  return kept;
}

}  // namespace herdmask
