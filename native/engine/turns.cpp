#include "engine/turns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/grid_sampler.h>
#include <ATen/ops/zeros.h>
#include <opencv2/imgproc.hpp>

#include "learn/augment.h"

namespace herdmask {
namespace {

using ua_mhff::Refiner;

/// The decoder sees this many clicks. After that it sees those that are deep, as a share of the
/// window, or too near the window's edge.
constexpr std::size_t early_clicks = 2;
constexpr float deep_click = 0.1F;
constexpr float window_edge = 0.04F;
/// In a window that is this share of the view's side, the refiner's cells are too coarse for horns
/// and tails, so the decoder sees every click.
constexpr double wide_window = 0.5;
/// A mask that agrees less than this with those before it is of something else.
constexpr double same_animal = 0.82;
/// Below this, it is no more than a patch of it.
constexpr double mere_patch = 0.25;

/// Whether the window shows the box with room to spare, as far as the image has any.
bool shows(cv::Rect window, cv::Rect2f box, cv::Size image_size) {
  const cv::Point2f spare = cv::Point2f(window_edge, window_edge) * window.width;
  const cv::Rect needed =
      cv::Rect(cv::Point(box.tl() - spare), cv::Point(box.br() + spare)) & cv::Rect({}, image_size);
  return (needed & window) == needed;
}

LogitMap within_certainty(const LogitMap& map) {
  return {cv::Mat1f(cv::max(cv::min(map.logits, Refiner::certain), -Refiner::certain)), map.area};
}

/// One of the encoder's maps, `levels` finer than its tokens, at the centres of a window's cells.
Tensor sampled(const Tensor& map, int levels, const Encoding& encoding, cv::Rect window,
               int cells) {
  const sam2::Region region = encoding.region_round(window, 1);
  const cv::Rect2f area = encoding.in_image(region);
  const Tensor grid = at::empty({1, cells, cells, 2});
  auto* place = grid.data_ptr<float>();
  const float cell = static_cast<float>(window.width) / cells;
  for (int y = 0; y < cells; ++y) {
    for (int x = 0; x < cells; ++x) {
      *place++ = (window.x + (x + 0.5F) * cell - area.x) / area.width * 2 - 1;
      *place++ = (window.y + (y + 0.5F) * cell - area.y) / area.height * 2 - 1;
    }
  }
  const Tensor tokens = map.narrow(0, region.y, region.height).narrow(1, region.x, region.width);
  const Tensor raster = sam2::to_raster(tokens, levels).to(at::kFloat).permute({2, 0, 1});
  constexpr int bilinear = 0;
  constexpr int repeat_border = 1;
  return at::grid_sampler(raster.unsqueeze(0), grid.to(map.device()), bilinear, repeat_border,
                          false);
}

/// Raises or lowers a small mound of the map until the click is on its right side.
void obey(LogitMap& map, const Click& click) {
  if (!map.area.contains(click.at)) return;
  constexpr int radius = 5;
  const cv::Point cell = map.cell(click.at);
  const float sign = click.positive ? 1 : -1;
  if (sign * map.logits(cell) > 0) return;
  const float lack = sign - map.logits(cell);
  const cv::Rect near = cv::Rect(cell.x - radius, cell.y - radius, 2 * radius + 1, 2 * radius + 1) &
                        cv::Rect({}, map.logits.size());
  for (int y = near.y; y < near.br().y; ++y) {
    for (int x = near.x; x < near.br().x; ++x) {
      const float rest =
          1 - (cell - cv::Point(x, y)).ddot(cell - cv::Point(x, y)) / (radius * radius);
      if (rest > 0) map.logits(y, x) += lack * rest * rest;
    }
  }
}

}  // namespace

cv::Rect window_round(cv::Rect2f animal, cv::Size image_size) {
  const int wanted = std::max(32, cvRound(1.3F * std::max(animal.width, animal.height) + 6));
  const int side = std::min(wanted, std::max(image_size.width, image_size.height));
  const auto start = [side](float centre, int extent) {
    return std::clamp(cvRound(centre - side / 2.0F), std::min(0, extent - side),
                      std::max(0, extent - side));
  };
  const cv::Point2f centre = (animal.tl() + animal.br()) / 2;
  return {start(centre.x, image_size.width), start(centre.y, image_size.height), side, side};
}

std::vector<Plan> plan_first_turn(const Networks& networks, const Encoding& encoding,
                                  const Asked& asked, const LogitMap* mask) {
  std::vector<Plan> plans;
  for (auto& proposal : propose(networks, encoding, asked, mask)) {
    const cv::Rect window = window_round(proposal->map.box() | asked.extent(), encoding.image_size);
    plans.push_back({std::move(proposal), window, true, true});
  }
  return plans;
}

Plan plan_next_turn(const Networks& networks, const Encoding& encoding, const Asked& asked,
                    const Plan& last, const LogitMap& outline) {
  const Click& click = asked.clicks.back();
  const bool deep = depth_of(click, outline) > deep_click * last.window.width;
  const bool weighty = deep || asked.clicks.size() <= early_clicks;
  const bool in_view =
      !click.positive || shows(last.window, {click.at, click.at}, encoding.image_size);
  Plan plan{last.proposal, last.window};
  const bool wide = last.window.width > wide_window * std::sqrt(encoding.view.area());
  if (!weighty && !wide && in_view) return plan;

  plan.proposal = propose(networks, encoding, asked, &last.proposal->map).front();
  plan.proposed = true;
  const LogitMap& map = plan.proposal->map;
  const auto likeness = [&](const LogitMap& other) {
    return agreement(map, resampled(other, map.area, map.logits.size(), -1));
  };
  // A person's mask says which animal is meant, and a small correction does not take that back.
  if (asked.anchor && !deep && in_view && likeness(outline) < mere_patch)
    return {last.proposal, last.window};
  plan.anywhere =
      weighty && likeness(last.proposal->map) < same_animal && likeness(outline) < same_animal;

  cv::Rect2f animal = asked.extent();
  if (plan.anywhere) animal |= map.box();
  if (!plan.anywhere || click.positive) animal |= outline.box();
  if (animal.empty()) return plan;
  const cv::Rect fitted = window_round(animal, encoding.image_size);
  const bool too_wide = fitted.width < (plan.anywhere ? 0.85 : 0.6) * last.window.width;
  if (too_wide || !in_view || (plan.anywhere && !shows(last.window, animal, encoding.image_size))) {
    plan.window = fitted;
  }
  return plan;
}

float depth_of(const Click& click, const LogitMap& map) {
  const cv::Mat1f& logits = map.logits;
  const cv::Point start = map.cell(click.at);
  const auto agrees = [&](float logit) { return (logit > 0) == click.positive; };
  if (map.area.contains(click.at) ? agrees(logits(start)) : !click.positive) return 0;

  const cv::Point2f cell(map.area.width / logits.cols, map.area.height / logits.rows);
  const cv::Point2f from = click.at - map.area.tl() - cell / 2;
  float nearest = std::numeric_limits<float>::max();  // Squared.
  // Lines in order of their distance, until they are all further than the best so far.
  for (int away = 0;
       away < logits.rows && std::pow((away - 1) * cell.y, 2) < nearest + cell.y * cell.y; ++away) {
    for (const int y : {start.y - away, start.y + away}) {
      if (y < 0 || y >= logits.rows) continue;
      const float down = y * cell.y - from.y;
      for (int x = 0; x < logits.cols; ++x) {
        const float across = x * cell.x - from.x;
        if (agrees(logits(y, x))) nearest = std::min(nearest, across * across + down * down);
      }
    }
  }
  return nearest == std::numeric_limits<float>::max() ? 0 : std::sqrt(nearest);
}

ua_mhff::Turn turn_of(const Plan& plan, std::span<const Click> clicks, const LogitMap& previous) {
  const float cells_a_pixel = static_cast<float>(previous.logits.cols) / plan.window.width;
  ua_mhff::Turn turn{.proposed = plan.proposed,
                     .anywhere = plan.anywhere,
                     .reading = plan.proposal->reading,
                     .quality = plan.proposal->quality};
  for (const Click& click : clicks) {
    turn.clicks.push_back(
        {(click.at - cv::Point2f(plan.window.tl())) * cells_a_pixel, click.positive});
  }
  if (!clicks.empty()) turn.depth = depth_of(clicks.back(), previous) * cells_a_pixel;
  return turn;
}

LogitMap proposal_in_window(const Plan& plan, int side) {
  return within_certainty(resampled(plan.proposal->map, plan.window, {side, side}));
}

LogitMap previous_in_window(const Plan& plan, const LogitMap* outline, int side) {
  if (outline == nullptr) return {cv::Mat1f::zeros(side, side), plan.window};
  return resampled(*outline, plan.window, {side, side}, -Refiner::certain);
}

cv::Mat part_of(const cv::Mat& pixels, cv::Size image_size, cv::Rect part, cv::Size size) {
  const cv::Point2d scale(1.0 * pixels.cols / image_size.width,
                          1.0 * pixels.rows / image_size.height);
  const cv::Rect2d wanted(part.x * scale.x, part.y * scale.y, part.width * scale.x,
                          part.height * scale.y);
  const cv::Rect read =
      cv::Rect(cv::Point(wanted.tl()) - cv::Point(1, 1), cv::Point(wanted.br()) + cv::Point(1, 1)) &
      cv::Rect({}, pixels.size());
  const cv::Point2d zoom(size.width / wanted.width, size.height / wanted.height);
  return learn::look(pixels(read),
                     {.size = size,
                      .centre = (wanted.tl() + wanted.br()) / 2 - cv::Point2d(read.tl()),
                      .zoom = std::sqrt(zoom.x * zoom.y),
                      .stretch = zoom.x / zoom.y},
                     cv::BORDER_REPLICATE);
}

ua_mhff::Scenery scenery_of(const Image& picture, const Encoding& encoding, cv::Rect window,
                            int side, bool blind) {
  // Each window is brought to one contrast, so that a dark pen looks like any other.
  const cv::Mat crop = part_of(picture, encoding.image_size, window, {side, side});
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(crop.reshape(1), mean, deviation);
  const Tensor rgb = at::empty({1, side, side, 3});
  cv::Mat levelled(side, side, CV_32FC3, rgb.data_ptr());
  crop.convertTo(levelled, CV_32F, 1 / (deviation[0] + 8), -mean[0] / (deviation[0] + 8));

  const sam2::Features& features = encoding.features;
  const std::array maps{features.fine, features.middle, features.coarse};
  ua_mhff::Scenery seen{rgb.permute({0, 3, 1, 2}).to(features.coarse.device())};
  for (int level = 1; level < 4; ++level) {
    const int cells = side / (2 << level);
    seen[level] =
        blind ? at::zeros({1, Refiner::scenery_widths[level], cells, cells}, seen[0].options())
              : sampled(maps[level - 1], 3 - level, encoding, window, cells);
  }
  return seen;
}

LogitMap settled(const Tensor& logits, cv::Rect window, std::span<const Click> clicks) {
  const Tensor cells = logits.squeeze().cpu();
  LogitMap map = within_certainty({as_map(cells), window});
  for (const Click& click : clicks) obey(map, click);
  map.tidy(clicks);
  return map;
}

}  // namespace herdmask
