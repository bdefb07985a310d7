#include "engine/sighting.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <opencv2/imgproc.hpp>

namespace herdmask {
namespace {

/// How much agreeing with the expected shape counts beside a reading's own quality.
constexpr float weight_of_expectation = 0.5F;
/// Below this agreement or quality, the decoder is also asked with the expected shape as prompt.
constexpr float second_opinion_below = 0.7F;

Shape shape_of(const Sighting& sighting) {
  LogitMap map{sighting.map.logits.clone(), sighting.map.area};
  map.tidy();
  return {map, sighting.quality / (1 + std::exp(-sighting.presence)), Origin::computed};
}

/// The piece that fits `expected` best, and any other with a fifth or more inside it.
Shape expected_pieces(const Shape& shape, const Shape& expected) {
  const cv::Mat1f& logits = shape.map.logits;
  const cv::Mat1f hoped = expected.map.sampled(shape.map.area, logits.size());
  cv::Mat1i pieces;
  std::vector<int> balance(cv::connectedComponents(logits > 0, pieces));
  for (int y = 0; y < logits.rows; ++y) {
    for (int x = 0; x < logits.cols; ++x) balance[pieces(y, x)] += hoped(y, x) > 0 ? 4 : -1;
  }
  *std::max_element(balance.begin() + 1, balance.end()) = 0;
  cv::Mat1f kept = logits.clone();
  for (int y = 0; y < logits.rows; ++y) {
    for (int x = 0; x < logits.cols; ++x) {
      if (pieces(y, x) != 0 && balance[pieces(y, x)] < 0) kept(y, x) = -2 * Shape::sure;
    }
  }
  return {{kept, shape.map.area}, shape.score, shape.origin};
}

/// What the decoder sees, without memory, when pointed at the expected shape.
std::vector<Sighting> prompted(const Networks& networks, const Encoding& encoding,
                               const sam2::Region& region, const Shape& expected, float presence) {
  const std::array point{encoding.point(expected.map.deepest_point(), sam2::Point::positive)};
  sam2::Decoded decoded = networks.decoder(encoding.features, region, point);
  decoded.presence = presence;
  return readings_of(decoded, encoding.in_image(region));
}

}  // namespace

Find find_animal(const Networks& networks, const Encoding& encoding, const sam2::Region& region,
                 const Track& track, const Shape& expected) {
  const std::vector<Sighting> readings = track.memory.look(networks, encoding, region);
  const float presence = readings.front().presence;
  if (presence <= 0) return {readings.front()};

  Find best{readings.front()};
  float best_merit = -1;
  float best_agreement = 0;
  const auto consider = [&](const Sighting& reading, float least_agreement) {
    Shape shape = shape_of(reading);
    if (!expected.empty() && track.course.outgrown_by(shape))
      shape = expected_pieces(shape, expected);
    if (track.course.outgrown_by(shape)) shape.score *= track.course.full_area / shape.area;
    // Flow cannot foresee a part that comes out of hiding, so there is room for one.
    const float room = std::max(0.0F, track.course.full_area - expected.area);
    const float shared = overlap(shape, expected);
    const float agreement =
        shared / (expected.area + std::max(0.0F, shape.area - shared - room) + 1);
    const float merit = shape.score + weight_of_expectation * agreement;
    if (merit <= best_merit || agreement < least_agreement) return;
    best = {reading, std::move(shape)};
    best_merit = merit;
    best_agreement = agreement;
  };
  for (const Sighting& reading : readings) consider(reading, 0);
  if (!expected.empty() && std::min(best_agreement, best.shape.score) < second_opinion_below) {
    const float least_agreement =
        std::max(0.4F, std::min(best_agreement + 0.1F, second_opinion_below));
    for (const Sighting& reading : prompted(networks, encoding, region, expected, presence))
      consider(reading, least_agreement);
  }
  return best;
}

}  // namespace herdmask
