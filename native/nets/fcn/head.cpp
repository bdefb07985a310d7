#include "nets/fcn/head.h"

#include <array>
#include <ranges>

#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pixel_shuffle.h>
#include <ATen/ops/pixel_unshuffle.h>
#include <ATen/ops/split_with_sizes.h>

namespace herdmask::fcn {
namespace {

constexpr std::int64_t side_width = 16;
constexpr std::int64_t entry_width = 128;
constexpr std::int64_t width = 64;
/// The trunk gives a foreground score for each quarter of a token, the core, and the reach.
constexpr std::array<std::int64_t, 3> outputs{4, 1, 8};
/// What an untrained head says: few cores, and animals of a middling size.
constexpr double core_prior = -3;
constexpr double usual_reach = 4;
/// The classifier starts from nothing while the rest is only fine-tuned, so it must learn faster.
constexpr double class_gain = 60;

enum Layer { entry, narrow, near, halve, mid, quarter, far, further, rise, merge, polish, exit };

std::int64_t joined_width(std::span<const Level> levels) {
  std::int64_t total = 0;
  for (const Level& level : levels)
    total += level.stride < token_pixels ? 4 * side_width : level.channels;
  return total;
}

}  // namespace

Head::Head(const Scope& scope, std::vector<Level> levels, std::int64_t classes)
    : levels_(std::move(levels)) {
  for (const Level& level : levels_) {
    if (level.stride >= token_pixels) break;
    const Scope side = scope / "side" / std::ssize(sides_);
    sides_.push_back({{side / "reduce", {.in = level.channels, .out = side_width, .kernel = 1}},
                      {side / "score",
                       {.in = side_width, .out = 1, .kernel = 1, .relu = false},
                       Then::quiet_bias}});
  }
  const auto add = [&](const ConvolutionShape& shape, Then then = Then::norm) {
    trunk_.emplace_back(scope / "trunk" / std::ssize(trunk_), shape, then);
  };
  add({.in = joined_width(levels_), .out = entry_width, .kernel = 1});
  add({.in = entry_width, .out = width, .kernel = 1});
  for (int layer = near; layer < exit; ++layer) {
    add({.in = width,
         .out = width,
         .stride = layer == halve || layer == quarter ? 2 : 1,
         .dilation = layer == further ? 2 : 1});
  }
  add({.in = width, .out = outputs[0] + outputs[1] + outputs[2], .kernel = 1, .relu = false},
      Then::quiet_bias);
  if (classes > 1) classifier_ = classifier(scope, levels_, classes);
}

// It reads the trunk, which knows an animal's size, and the backbone too, as a trunk that was
// trained on one class has forgotten species.
Conv Head::classifier(const Scope& scope, std::span<const Level> levels, std::int64_t classes) {
  return {scope / "classes",
          {.in = joined_width(levels) + width, .out = classes, .kernel = 1, .relu = false},
          Then::quiet_bias};
}

Tensor Head::trunk(const Tensor& joined) const {
  const auto plus = [&](Layer layer, const Tensor& x) { return x + trunk_[layer](x); };
  const Tensor tokens = plus(near, trunk_[narrow](trunk_[entry](joined)));
  const Tensor halves = plus(mid, trunk_[halve](tokens));
  const Tensor quarters = plus(further, plus(far, trunk_[quarter](halves)));
  const Tensor risen = trunk_[rise](halves + resized_like(quarters, halves));
  const Tensor merged = trunk_[merge](tokens + resized_like(risen, tokens));
  return plus(polish, merged);
}

Maps Head::operator()(std::span<const Tensor> maps) const {
  std::vector<Tensor> parts;
  std::vector<Tensor> scores;
  for (std::size_t index = 0; index < maps.size(); ++index) {
    const std::int64_t stride = levels_[index].stride;
    Tensor map = maps[index];
    if (stride < token_pixels) {
      map = sides_[index].reduce(map);
      scores.push_back(sides_[index].score(map).to(at::kFloat));
      if (stride < token_pixels / 2) map = at::avg_pool2d(map, token_pixels / 2 / stride);
      map = at::pixel_unshuffle(map, 2);
    }
    parts.push_back(stride > token_pixels ? resized_like(map, parts.back())
                                          : map.to(parts.empty() ? map.dtype() : parts[0].dtype()));
  }
  const Tensor joined = at::cat(parts, 1);
  const Tensor hidden = trunk(joined);
  const auto split =
      at::split_with_sizes(trunk_[exit](hidden).to(at::kFloat).contiguous(), outputs, 1);

  Tensor foreground = at::pixel_shuffle(split[0], 2);
  for (const Tensor& score : std::views::reverse(scores)) {
    const bool finer = score.size(2) != foreground.size(2);
    foreground = score + (finer ? resized_like(foreground, score) : foreground);
  }
  Maps result{foreground, split[1] + core_prior, split[2].clamp(-6, 6).exp() * usual_reach};
  if (classifier_) {
    const Tensor both = at::cat({joined, hidden}, 1).detach();
    result.classes = (*classifier_)(both).to(at::kFloat) * class_gain;
  }
  return result;
}

}  // namespace herdmask::fcn
