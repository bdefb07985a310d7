#include "engine/look_alikes.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "engine/proposer.h"
#include "geometry/difference.h"

namespace herdmask {
namespace {

/// On a scale from the picture's mean, at 0, to the outlined animals' mean, at 1.
constexpr double alike_alone = 0.75;
constexpr double alike_if_seen = 0.3;
constexpr double seen_score = 0.3;

/// How like the tokens in `outlined` each token is.
cv::Mat1f resemblance(const Tensor& tokens, const cv::Mat1f& outlined) {
  Tensor rows = tokens[0].to(at::kCPU, at::kFloat).flatten(1).t();
  rows = (rows - rows.mean(0)) / (rows.std(0, false) + 1e-3);
  rows = rows / (rows.norm(2, 1, true) + 1e-3);
  const Tensor share = as_tensor(outlined).flatten() / cv::sum(outlined)[0];
  const Tensor likeness = rows.mv(share.matmul(rows));
  const Tensor scaled = (likeness / (likeness.dot(share) + 1e-6)).view({outlined.rows, -1});
  return as_map(scaled).clone();
}

}  // namespace

Truth ignoring_look_alikes(Truth truth, const Seen& seen, const Tensor& tokens,
                           const Opinion& earlier) {
  const cv::Size grid(tokens.size(3), tokens.size(2));
  const cv::Mat1b ids = truth.ids(seen.view, grid * 4);
  cv::Mat1f outlined;
  cv::Mat1b((ids > 0) & (ids != learn::void_id)).convertTo(outlined, CV_32F, 1 / 255.0);
  cv::resize(outlined, outlined, grid, 0, 0, cv::INTER_AREA);
  if (cv::countNonZero(outlined) == 0) return truth;

  const cv::Mat1f alike = resemblance(tokens, outlined);
  const cv::Mat1b free = outlined < 0.2;
  // A lone token beside an outlined animal is its blurred edge.
  cv::Mat1b doubted = (alike > alike_alone) & free;
  cv::erode(doubted, doubted, cv::Mat1b::ones(2, 2), {0, 0});
  cv::dilate(doubted, doubted, cv::Mat1b::ones(2, 2), {1, 1});
  for (const Candidate& candidate : earlier.candidates) {
    if (candidate.score < seen_score) continue;
    const cv::Mat1b body = resampled(candidate.outline, seen.view, grid, -1).logits > 0;
    const bool another = 2 * cv::countNonZero(body & free) > cv::countNonZero(body);
    if (another && cv::mean(alike, body & free)[0] > alike_if_seen) doubted |= body & free;
  }
  if (cv::countNonZero(doubted) == 0) return truth;

  cv::dilate(doubted, doubted, {});
  cv::Mat1b pixels;
  cv::resize(doubted, pixels, seen.view.size(), 0, 0, cv::INTER_NEAREST_EXACT);
  truth.ignored = united(truth.ignored, Mask(seen.image_size, pixels, seen.view.tl()));
  return truth;
}

}  // namespace herdmask
