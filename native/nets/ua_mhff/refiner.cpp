#include "nets/ua_mhff/refiner.h"

#include <algorithm>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

namespace herdmask::ua_mhff {
namespace {

constexpr std::int64_t plane_count = 10;

/// The columns of a turn as numbers. From `proposed` on, the score sees them too.
enum Fact { sign, depth, reach, proposed, anywhere, quality, reading, fact_count = reading + 4 };
constexpr std::int64_t judged_count = fact_count - proposed + 3;

/// [batch, fact_count, 1, 1]
Tensor facts_of(std::span<const Turn> turns, int side) {
  const Tensor facts = at::zeros({std::ssize(turns), fact_count, 1, 1});
  auto* row = facts.data_ptr<float>();
  for (const Turn& turn : turns) {
    if (!turn.clicks.empty()) row[sign] = turn.clicks.back().positive ? 1 : -1;
    row[depth] = turn.depth;
    row[reach] = turn.reach(side);
    row[proposed] = turn.proposed;
    row[anywhere] = turn.anywhere;
    row[quality] = 4 * turn.quality - 3;
    row[reading + turn.reading] = 1;
    row += fact_count;
  }
  return facts;
}

Tensor halved(const Tensor& map) {
  const auto paired = [](const Tensor& x, int axis) {
    return x.slice(axis, 0, x.size(axis), 2) + x.slice(axis, 1, x.size(axis), 2);
  };
  return paired(paired(map, 2), 3).mul_(0.25);
}

/// How much each cell of a map looks like the one under the newest click, from 0 to 1. Convolutions
/// are slow to learn to compare distant cells, so this is done for them.
Tensor likeness(const Tensor& map, std::span<const Turn> turns, int side) {
  const Tensor rows = map.permute({0, 2, 3, 1}).flatten(1, 2).to(at::kFloat);
  const std::int64_t cells = map.size(2);
  std::vector<std::int64_t> clicked;
  for (const Turn& turn : turns) {
    const cv::Point2f at =
        turn.clicks.empty() ? cv::Point2f(side, side) / 2 : turn.clicks.back().at;
    const auto cell = [&](float place) {
      return std::clamp<std::int64_t>(place * cells / side, 0, cells - 1);
    };
    clicked.push_back((std::ssize(clicked) * cells + cell(at.y)) * cells + cell(at.x));
  }
  const Tensor there = rows.flatten(0, 1).index_select(0, at::tensor(clicked).to(map.device()));
  const Tensor apart = (rows - there.unsqueeze(1)).square().mean(2);
  return (apart * 3 + 1).reciprocal().view({-1, 1, cells, cells});
}

}  // namespace

RefinerConfig RefinerConfig::of(const NetworkFile& file) {
  RefinerConfig config{.side = static_cast<int>(file.number("side", 32, 1024)) / 16 * 16,
                       .encoder = file.text("encoder")};
  for (int level = 0; level < 4; ++level) {
    config.widths[level] = file.number(fmt::format("width_{}", 2 << level), 4, 1024);
  }
  return config;
}

std::map<std::string, std::string> RefinerConfig::settings() const {
  std::map<std::string, std::string> all{{"side", fmt::to_string(side)}, {"encoder", encoder}};
  for (int level = 0; level < 4; ++level) {
    all[fmt::format("width_{}", 2 << level)] = fmt::to_string(widths[level]);
  }
  return all;
}

float Turn::reach(int side) const { return 0.35F * side + 2 * depth; }

Refiner::Refiner(const Scope& scope, const RefinerConfig& config)
    : config_(config),
      picture_(scope / "picture", {.in = 3, .out = config.widths[0], .stride = 2}),
      aspp_(scope / "aspp", config.widths[3], config.widths[1], config.widths[3], {1, 2, 4}),
      change_(scope / "change", {.in = config.widths[0], .out = 3, .kernel = 1, .relu = false},
              Then::quiet_bias),
      judge_(scope / "judge", {.in = config.widths[3] + judged_count, .out = 64, .kernel = 1},
             Then::bias),
      verdict_(scope / "verdict", {.in = 64, .out = 1, .kernel = 1, .relu = false},
               Then::quiet_bias) {
  for (int level = 0; level < 4; ++level) {
    const Scope at = scope / "stride" / (2 << level);
    const std::int64_t width = config.widths[level];
    const bool first = level == 0;
    study_.emplace_back(at / "study", ConvolutionShape{.in = first ? width : scenery_widths[level],
                                                       .out = width,
                                                       .kernel = first ? 3 : 1,
                                                       .relu = false});
    down_.emplace_back(at / "down",
                       ConvolutionShape{.in = first ? plane_count : config.widths[level - 1],
                                        .out = width,
                                        .stride = first ? 1 : 2,
                                        .relu = false});
    if (!first) mix_.emplace_back(at / "mix", ConvolutionShape{width, width});
    if (level < 3) {
      up_.emplace_back(
          at / "up",
          FusionShape{
              .high = config.widths[level + 1], .low = width, .out = width, .reduction = 4});
    }
  }
}

Scenery Refiner::study(const Scenery& seen) const {
  return {study_[0](picture_(seen[0])), study_[1](seen[1]), study_[2](seen[2]), study_[3](seen[3])};
}

Refiner::Output Refiner::operator()(const Scenery& studied, const Tensor& proposal,
                                    const Tensor& previous, std::span<const Turn> turns) const {
  const int side = config_.side;
  const Tensor facts = facts_of(turns, side).to(previous.device());
  const auto fact = [&](Fact which) { return facts.narrow(1, which, 1); };

  std::vector<std::vector<Click>> all;
  std::vector<std::vector<Click>> newest(turns.size());
  for (const Turn& turn : turns) {
    if (!turn.clicks.empty()) newest[all.size()] = {{turn.clicks.back().at}};
    all.push_back(turn.clicks);
  }
  const cv::Size half(side / 2, side / 2);
  const Tensor from_newest = click_distances(newest, half, 2, previous.device()).narrow(1, 0, 1);
  const Tensor within_reach = (1 - from_newest / fact(reach)).clamp_min_(0);
  const Tensor proposal_small = halved(proposal);
  const Tensor previous_small = halved(previous);
  const Tensor pull = within_reach * (3 * fact(sign));
  // The disc that the click shows to be wrong, if it was put in the error's middle.
  const Tensor disc = ((fact(depth) - from_newest) / 2 + 0.5).clamp_(0, 1);
  const Tensor planes =
      at::cat({proposal_small / 4, previous_small / 4, previous_small.clamp(-1, 1),
               nearness(click_distances(all, half, 2, previous.device()), 4).mul_(6), pull,
               disc * (4 * fact(sign)), 2 * pull * likeness(studied[0], turns, side),
               2 * pull * resized_like(likeness(studied[2], turns, side), pull),
               (fact(proposed) + fact(anywhere)).expand_as(pull)},
              1);

  Scenery skips;
  Tensor x = planes;
  for (int level = 0; level < 4; ++level) {
    x = down_[level](x).add_(studied[level]).relu_();
    if (level > 0) x = mix_[level - 1](x);
    skips[level] = x;
  }
  const Tensor deep = aspp_(x);
  x = deep;
  for (int level = 2; level >= 0; --level) x = up_[level](x, skips[level]);

  // The answer is a blend of the two masks plus an offset, which keeps their full detail. Its
  // three weights are small maps, and all fade to "as before" at the end of the click's reach.
  // Before any training it is the proposal if that is new, and else the disc painted in.
  const Tensor change = change_(x).to(at::kFloat).contiguous();
  const Tensor freedom = (within_reach * 3 + fact(anywhere)).clamp_max_(1);
  const Tensor painted =
      disc * (1 - fact(proposed)) * (0.05 * side / (fact(depth) + 1)).clamp_max_(1);
  const Tensor drop_previous = (change.narrow(1, 0, 1) + fact(proposed) + painted) * freedom;
  const Tensor take_proposal = (change.narrow(1, 1, 1) + fact(proposed)) * freedom;
  const Tensor offset = (change.narrow(1, 2, 1) * 8 + painted * (2 * fact(sign))) * freedom;
  const Tensor logits = (previous + resized_like(offset, previous))
                            .addcmul(previous, resized_like(drop_previous, previous), -1)
                            .addcmul(proposal, resized_like(take_proposal, previous));
  return {logits, score(deep, halved(logits.detach()), proposal_small, facts)};
}

Tensor Refiner::score(const Tensor& deep, const Tensor& outline, const Tensor& proposal,
                      const Tensor& facts) const {
  const auto mean = [](const Tensor& map) { return map.mean({2, 3}, true); };
  const Tensor inside = outline.sigmoid();
  const Tensor area = mean(inside) + 1e-3;
  const Tensor doubt = mean(inside * (1 - inside)) / area;
  const Tensor moved = mean((inside - proposal.sigmoid()).abs_()) / area;
  const Tensor evidence = at::cat({mean(deep).to(at::kFloat), facts.slice(1, proposed), area * 4,
                                   doubt * 16, moved.clamp_max(1) * 4},
                                  1);
  return verdict_(judge_(evidence)).to(at::kFloat).flatten();
}

}  // namespace herdmask::ua_mhff
