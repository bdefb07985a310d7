#include "geometry/runs.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "common/error.h"
#include "geometry/image_limit.h"

namespace herdmask {
namespace {

// Columns are handled as the rows of the transposed picture.
cv::Rect turned(cv::Rect box, Scan scan) {
  return scan == Scan::rows ? box : cv::Rect(box.y, box.x, box.height, box.width);
}

cv::Mat1b turned(const cv::Mat1b& pixels, Scan scan) {
  return scan == Scan::rows || pixels.empty() ? pixels : cv::Mat1b(pixels.t());
}

/// Calls `visit` with each stretch of one row that is inside the mask.
void for_each_span(std::span<const std::uint32_t> runs, int width, const auto& visit) {
  int at = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const int end = at + static_cast<int>(runs[i]);
    while (i % 2 == 1 && at < end) {
      const int length = std::min(end - at, width - at % width);
      visit(cv::Rect(at % width, at / width, length, 1));
      at += length;
    }
    at = end;
  }
}

}  // namespace

Runs to_runs(const Mask& mask, cv::Rect region, Scan scan) {
  const cv::Mat1b pixels = turned(mask.pixels(), scan);
  const cv::Rect box = turned(mask.box() - region.tl(), scan);
  const int width = turned(region, scan).width;
  Runs runs;
  int covered = 0;
  for (int y = 0; y < pixels.rows; ++y) {
    const std::uint8_t* row = pixels[y];
    const auto find = [&](int value, int from) {
      const void* found = std::memchr(row + from, value, pixels.cols - from);
      return found ? static_cast<int>(static_cast<const std::uint8_t*>(found) - row) : pixels.cols;
    };
    for (int x = find(255, 0); x < pixels.cols;) {
      const int length = find(0, x) - x;
      const int start = (box.y + y) * width + box.x + x;
      if (runs.empty() || start > covered) {
        runs.push_back(start - covered);
        runs.push_back(0);
      }
      runs.back() += length;
      covered = start + length;
      x = find(255, x + length);
    }
  }
  if (covered < region.area()) runs.push_back(region.area() - covered);
  return runs;
}

Mask from_runs(std::span<const std::uint32_t> runs, cv::Rect region, cv::Size image_size,
               Scan scan) {
  check_image_size(region.width, region.height);
  const std::int64_t total = std::accumulate(runs.begin(), runs.end(), std::int64_t{0});
  if (total != region.area()) {
    throw InputError("A mask's run lengths add up to {}, but its {}x{} pixels number {}", total,
                     region.width, region.height, region.area());
  }
  const int width = turned(region, scan).width;
  cv::Rect box;
  for_each_span(runs, width, [&](cv::Rect span) { box |= span; });
  cv::Mat1b pixels = cv::Mat1b::zeros(box.size());
  for_each_span(runs, width, [&](cv::Rect span) {
    std::memset(&pixels(span.tl() - box.tl()), 255, span.width);
  });
  return {image_size, turned(pixels, scan), region.tl() + turned(box, scan).tl()};
}

}  // namespace herdmask
