#include "engine/scene.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "engine/encoding.h"

namespace herdmask {
namespace {

const cv::Size thumbnail_size(96, 64);
constexpr int largest_pan = 12;  // In thumbnail pixels.
constexpr double least_contrast = 1.5;
constexpr float cut_likeness = 0.2F;

/// Each edge's direction with the angle doubled, so that light on dark equals dark on light.
cv::Mat2f edge_directions(const cv::Mat1f& thumbnail) {
  cv::Mat1f across;
  cv::Mat1f down;
  cv::Sobel(thumbnail, across, CV_32F, 1, 0);
  cv::Sobel(thumbnail, down, CV_32F, 0, 1);
  const cv::Mat1f energy(across.mul(across) + down.mul(down));
  const cv::Mat1f strength(energy + 0.1 * cv::mean(energy)[0] + 1e-6);
  std::array<cv::Mat, 2> parts{cv::Mat1f((across.mul(across) - down.mul(down)) / strength),
                               cv::Mat1f(2 * across.mul(down) / strength)};
  // Long straight lines and a common grain are alike in any two pens, so only detail counts.
  for (cv::Mat& part : parts) {
    cv::Mat1f broad;
    cv::blur(part, broad, {9, 9});
    part -= broad;
  }
  cv::Mat2f edges;
  cv::merge(parts, edges);
  return edges;
}

/// The best correlation under any pan.
float likeness(const cv::Mat2f& before, const cv::Mat2f& now) {
  const double unmoved = before.dot(now) / (cv::norm(before) * cv::norm(now) + 1e-6);
  if (unmoved > 2 * cut_likeness) return unmoved;
  const cv::Point pan(largest_pan, largest_pan);
  cv::Mat1f scores;
  cv::matchTemplate(before, now(cv::Rect(pan, cv::Point(thumbnail_size) - pan)), scores,
                    cv::TM_CCORR_NORMED);
  return std::max<float>(unmoved, std::ranges::max(scores));
}

}  // namespace

bool Scene::cuts_to(const cv::Mat1b& grey) {
  cv::Mat1f thumbnail;
  resized(grey, thumbnail_size * 2).convertTo(thumbnail, CV_32F);
  cv::pyrDown(thumbnail, thumbnail);
  cv::Scalar mean;
  cv::Scalar contrast;
  cv::meanStdDev(thumbnail, mean, contrast);
  if (contrast[0] < least_contrast) return false;

  const cv::Mat2f before = std::exchange(edges, edge_directions(thumbnail));
  if (before.empty()) return false;
  const float alike = likeness(before, edges);
  const bool cut = alike < std::min(cut_likeness, usual_likeness / 2);
  usual_likeness += 0.25F * (alike - usual_likeness);
  return cut;
}

}  // namespace herdmask
