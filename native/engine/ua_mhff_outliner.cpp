#include "engine/ua_mhff_outliner.h"

#include <algorithm>

#include <ATen/ops/from_blob.h>

#include "engine/small_networks.h"
#include "engine/turns.h"
#include "geometry/depth.h"

namespace herdmask {
namespace {

std::vector<Click> as_clicks(const Prompt& prompt) {
  std::vector<Click> clicks = prompt.clicks;
  const bool has_mask = prompt.mask && !prompt.mask->empty();
  if (has_mask) clicks.push_back({innermost(*prompt.mask)});
  if (const auto& box = prompt.box) {
    if (!has_mask && std::ranges::none_of(clicks, &Click::positive)) {
      clicks.push_back({(box->tl() + box->br()) / 2});
    }
    // Negative clicks in training keep their distance from the animal.
    const float gap = 0.25F * std::max(box->width, box->height);
    for (const float x : {box->x - gap, box->br().x + gap}) {
      for (const float y : {box->y - gap, box->br().y + gap}) clicks.push_back({{x, y}, false});
    }
  }
  return clicks;
}

LogitMap look_at(const LoadedUaMhff& ua_mhff, const Embedding& embedding, cv::Rect view,
                 const std::vector<Click>& clicks) {
  // The shorter side is scaled as in training. A long strip is squeezed, to bound the work.
  const auto scaled = [&](int length) {
    constexpr int stride = ua_mhff::Network::stride;
    const double times = std::min(4.0, 1.0 * length / std::min(view.width, view.height));
    return cvRound(times * ua_mhff.config.side / stride) * stride;
  };
  const cv::Size size(scaled(view.width), scaled(view.height));
  std::array<std::vector<Click>, 1> moved;
  for (const Click& click : clicks) {
    moved[0].push_back({{(click.at.x - view.x) * size.width / view.width,
                         (click.at.y - view.y) * size.height / view.height},
                        click.positive});
  }
  const cv::Mat rgb = part_of(embedding.picture, embedding.image_size, view, size);
  const Tensor batch = at::from_blob(rgb.data, {1, size.height, size.width, 3}, at::kByte);
  return settled(ua_mhff.network(batch, moved).contiguous(), view, clicks);
}

}  // namespace

Segmentation outline_with(const LoadedUaMhff& ua_mhff, const Embedding& embedding,
                          const Prompt& prompt) {
  ua_mhff.runtime.enter();
  const cv::Size size = embedding.image_size;
  const Asked asked{.box = prompt.box, .clicks = as_clicks(prompt)};
  const cv::Rect view = prompt.box ? window_round(asked.extent(), size) : cv::Rect({}, size);
  LogitMap map = look_at(ua_mhff, embedding, view, asked.clicks);
  const cv::Rect window = window_round(map.box() | asked.extent(), size);
  if (!prompt.box && window.width < 0.75 * std::min(size.width, size.height)) {
    map = look_at(ua_mhff, embedding, window, asked.clicks);
  }
  // It gives no estimate of its IoU, so the score is the IoU of a cautious and a bold reading.
  const double score = agreement({map.logits - 1, map.area}, {map.logits + 1, map.area});
  return {map.mask(size), static_cast<float>(score)};
}

}  // namespace herdmask
