#include "engine/proposer.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask {
namespace {

using sam2::Point;
using sam2::Region;

/// Round the animal, the decoder sees this share of its size, and at least this many tokens.
constexpr float margin_share = 0.25F;
constexpr float least_margin = 4;
/// A lone click is first tried with this many tokens on each side, which holds an animal in a pen.
constexpr float opening_reach = 15;
constexpr float sure_opening = 0.9F;
constexpr float background = -12;
/// Readings that agree this well are one, and those this far below the best are not worth a look.
constexpr double same_reading = 0.9;
constexpr float hopeless_reading = 0.4F;

cv::Rect cells_of(const Region& region) {
  return cv::Rect(region.x * sam2::token_logits, region.y * sam2::token_logits,
                  region.width * sam2::token_logits, region.height * sam2::token_logits);
}

std::vector<Point> points_of(const Encoding& encoding, const Asked& asked) {
  std::vector<Point> points;
  if (asked.anchor) points.push_back(encoding.point(*asked.anchor, Point::positive));
  if (asked.box) {
    points.push_back(encoding.point(asked.box->tl(), Point::top_left));
    points.push_back(encoding.point(asked.box->br(), Point::bottom_right));
  }
  for (const Click& click : asked.clicks) {
    const Point point =
        encoding.point(click.at, click.positive ? Point::positive : Point::negative);
    if (std::min(point.x, point.y) >= 0 && std::max(point.x, point.y) <= 1) points.push_back(point);
  }
  return points;
}

}  // namespace

cv::Rect2f Asked::extent() const {
  cv::Rect2f all = box.value_or(cv::Rect2f());
  for (const Click& click : clicks) {
    if (click.positive) all |= cv::Rect2f(click.at - cv::Point2f(0.5F, 0.5F), cv::Size2f(1, 1));
  }
  return all;
}

bool cut_off(const cv::Mat1f& logits, const Region& region) {
  const cv::Rect box = cv::boundingRect(logits > 0);
  return !box.empty() &&
         ((box.x == 0 && region.x > 0) || (box.y == 0 && region.y > 0) ||
          (box.br().x == logits.cols && region.x + region.width < region.grid_width) ||
          (box.br().y == logits.rows && region.y + region.height < region.grid_height));
}

std::vector<std::shared_ptr<const Proposal>> propose(const Networks& networks,
                                                     const Encoding& encoding, const Asked& asked,
                                                     const LogitMap* last) {
  const Region whole = encoding.features.whole();
  const std::vector<Point> points = points_of(encoding, asked);
  const bool lone_click = points.size() == 1 && last == nullptr;
  Region region = whole;
  LogitMap before;
  if (last != nullptr) {
    before = resampled(*last, encoding.view, cells_of(whole).size(), background);
    const cv::Rect2f animal = before.box() | asked.extent();
    const float tokens = std::sqrt(encoding.region_round(animal, 0).tokens());
    region = encoding.region_round(animal, std::max(least_margin, margin_share * tokens));
  } else if (lone_click) {
    region = encoding.region_round(asked.extent(), opening_reach);
  }
  const auto decode = [&] {
    const Tensor mask = last != nullptr ? as_tensor(before.logits(cells_of(region))) : Tensor();
    return networks.decoder(encoding.features, region, points, mask);
  };
  const auto worth_a_look = [&](const sam2::Decoded& decoded) {
    if (!lone_click) return std::vector{decoded.steady_mask()};
    std::vector readings{1, 2, 3};
    std::ranges::stable_sort(readings, std::greater(), [&](int r) { return decoded.quality[r]; });
    const float least = decoded.quality[readings[0]] - hopeless_reading;
    std::erase_if(readings, [&](int r) { return decoded.quality[r] < least; });
    return readings;
  };
  sam2::Decoded decoded = decode();
  const std::vector<int> tried = worth_a_look(decoded);
  const auto too_large = [&](int r) { return cut_off(as_map(decoded.logits[r]), region); };
  // Seeing only part of a large animal, the decoder offers a patch of it, and is less sure.
  const bool unsure =
      lone_click && decoded.quality[tried[0]] < sure_opening && region.tokens() < whole.tokens();
  if (unsure || std::ranges::any_of(tried, too_large)) {
    region = whole;
    decoded = decode();
  }

  std::vector<std::shared_ptr<const Proposal>> proposals;
  for (const int reading : worth_a_look(decoded)) {
    Proposal proposal{{cv::Mat1f(cells_of(whole).size(), background), encoding.view},
                      reading,
                      decoded.quality[reading]};
    as_tensor(proposal.map.logits(cells_of(region))).copy_(decoded.logits[reading]).clamp_(-32, 32);
    proposal.map.tidy(asked.clicks);
    const auto same = [&](const auto& other) {
      return agreement(other->map, proposal.map) > same_reading;
    };
    if (std::ranges::none_of(proposals, same)) {
      proposals.push_back(std::make_shared<const Proposal>(std::move(proposal)));
    }
  }
  return proposals;
}

LogitMap resampled(const LogitMap& map, cv::Rect2f area, cv::Size cells,
                   std::optional<float> outside) {
  if (map.area == area && map.logits.size() == cells) return map;
  LogitMap result{map.sampled(area, cells), area};
  if (!outside) return result;
  const auto corner = [&](cv::Point2f in_image) {
    return cv::Point(cvRound((in_image.x - area.x) / area.width * cells.width),
                     cvRound((in_image.y - area.y) / area.height * cells.height));
  };
  const cv::Rect known =
      cv::Rect(corner(map.area.tl()), corner(map.area.br())) & cv::Rect({}, cells);
  const cv::Mat1f bounded(cells, *outside);
  if (!known.empty()) result.logits(known).copyTo(bounded(known));
  return {bounded, area};
}

double agreement(const LogitMap& a, const LogitMap& b) {
  const cv::Mat1b in_a = a.logits > 0;
  const cv::Mat1b in_b = b.logits > 0;
  return (cv::countNonZero(in_a & in_b) + 1e-9) / (cv::countNonZero(in_a | in_b) + 1e-9);
}

}  // namespace herdmask
