#include "nets/ua_mhff/blocks.h"

#include <algorithm>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

namespace herdmask::ua_mhff {

Tensor click_distances(std::span<const std::vector<Click>> lists, cv::Size size, float cell,
                       c10::Device device) {
  constexpr float far_away = -1e5F;
  std::int64_t most = 1;
  for (const auto& clicks : lists) {
    const std::int64_t positives = std::ranges::count(clicks, true, &Click::positive);
    most = std::max({most, positives, std::ssize(clicks) - positives});
  }
  Tensor points = at::full({2, std::ssize(lists), 2, most}, far_away);
  auto coordinate = points.accessor<float, 4>();
  for (std::int64_t list = 0; list < std::ssize(lists); ++list) {
    std::array<int, 2> used{};
    for (const Click& click : lists[list]) {
      const int kind = click.positive ? 0 : 1;
      coordinate[0][list][kind][used[kind]] = click.at.x;
      coordinate[1][list][kind][used[kind]++] = click.at.y;
    }
  }
  points = points.to(device).unsqueeze(-1);
  const auto squared = [&](int axis, int cells) {
    return ((at::arange(cells, points.options()) + 0.5) * cell - points[axis]).square_();
  };
  const Tensor across = squared(0, size.width).unsqueeze(3);
  const Tensor down = squared(1, size.height).unsqueeze(4);
  return (across + down).amin(2).sqrt_();
}

Aspp::Aspp(const Scope& scope, std::int64_t in, std::int64_t branch, std::int64_t out,
           const std::vector<std::int64_t>& rates)
    : pooled_(scope / "pooled", {.in = in, .out = branch, .kernel = 1}, Then::bias),
      join_(scope / "join", {.in = branch * (std::ssize(rates) + 1), .out = out, .kernel = 1}) {
  for (const std::int64_t rate : rates) {
    branches_.emplace_back(
        scope / "rate" / rate,
        ConvolutionShape{.in = in, .out = branch, .kernel = rate == 1 ? 1 : 3, .dilation = rate});
  }
}

Tensor Aspp::operator()(const Tensor& x) const {
  std::vector<Tensor> parts;
  parts.reserve(branches_.size() + 1);
  for (const Conv& branch : branches_) parts.push_back(branch(x));
  parts.push_back(pooled_(x.mean({2, 3}, true))
                      .expand_as(parts.front())
                      .contiguous(at::MemoryFormat::ChannelsLast));
  return join_(at::cat(parts, 1));
}

UpsamplingAttention::UpsamplingAttention(const Scope& scope, std::int64_t high, std::int64_t low,
                                         std::int64_t reduction)
    : squeeze_(scope / "squeeze", {.in = high, .out = (high - 1) / reduction + 1, .kernel = 1},
               Then::bias),
      excite_(scope / "excite",
              {.in = (high - 1) / reduction + 1, .out = low, .kernel = 1, .relu = false},
              Then::bias) {}

Tensor UpsamplingAttention::operator()(const Tensor& high, const Tensor& low) const {
  // The mean and the maximum pass through the same two layers, side by side.
  const Tensor pooled = at::cat({high.mean({2, 3}, true), high.amax({2, 3}, true)}, 3);
  return low * excite_(squeeze_(pooled)).sum(3, true, low.scalar_type()).sigmoid();
}

Fusion::Fusion(const Scope& scope, const FusionShape& shape)
    : join_(scope / "join",
            {.in = shape.multi_head ? 2 * shape.out : shape.high + shape.low, .out = shape.out}) {
  if (shape.attention)
    attention_.emplace(scope / "attention", shape.high, shape.low, shape.reduction);
  if (shape.multi_head) {
    high_head_.emplace(scope / "high", ConvolutionShape{.in = shape.high, .out = shape.out});
    low_head_.emplace(scope / "low", ConvolutionShape{.in = shape.low, .out = shape.out});
  }
}

Tensor Fusion::operator()(const Tensor& high, const Tensor& low) const {
  const Tensor weighed = attention_ ? (*attention_)(high, low) : low;
  const Tensor coarse = high_head_ ? (*high_head_)(high) : high;
  const Tensor fine = low_head_ ? (*low_head_)(weighed) : weighed;
  return join_(at::cat({resized_like(coarse, fine), fine}, 1));
}

}  // namespace herdmask::ua_mhff
