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
constexpr double margin_share = 0.15;
constexpr double least_margin = 2;
/// How much the decoder's own estimate counts beside its agreement with the head.
constexpr double quality_weight = 0.5;
constexpr double core_power = 0.75;
constexpr double fit_power = 0.75;
constexpr double quality_power = 0.5;
/// A mask that surer ones cover this much of is one of them again.
constexpr double most_shared = 0.4;

Outlined outline(const Networks& networks, const Encoding& encoding, const Candidate& candidate) {
  const double tokens = std::sqrt(encoding.region_round(candidate.box, 0).tokens());
  const sam2::Region region =
      encoding.region_round(candidate.box, std::max(least_margin, margin_share * tokens));
  const std::array points{encoding.point(candidate.box.tl(), Point::top_left),
                          encoding.point(candidate.box.br(), Point::bottom_right),
                          encoding.point(candidate.core, Point::positive)};
  const sam2::Decoded decoded = networks.decoder(encoding.features, region, points);

  const auto map_of = [&](int reading) {
    return LogitMap{as_map(decoded.logits[reading]), encoding.in_image(region)};
  };
  const LogitMap expected =
      resampled(candidate.outline, map_of(0).area, map_of(0).logits.size(), -8);
  std::array<double, 4> fit{};
  int best = 0;
  const auto merit = [&](int reading) {
    return fit[reading] + quality_weight * decoded.quality[reading];
  };
  for (int reading = 0; reading < 4; ++reading) {
    fit[reading] = agreement(map_of(reading), expected);
    if (merit(reading) > merit(best)) best = reading;
  }
  LogitMap map = map_of(best);
  map.tidy();
  const double score = std::pow(candidate.score, core_power) * std::pow(fit[best], fit_power) *
                       std::pow(decoded.quality[best], quality_power);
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
    all[index] = outline(networks, encoding, *asked[index]);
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
