#include <array>
#include <cstdlib>
#include <cstring>

#include "geometry/outline.h"

namespace herdmask::outline {
namespace {

/// Replaces 255 in a pixel once its left edge belongs to a loop.
constexpr std::uint8_t traced = 1;

// Headings are right, down, left and up, so that adding one turns right.
constexpr int up = 3;
const std::array<cv::Point, 4> forward{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
/// From a pixel corner to the pixel ahead and to the right of it, for each heading.
const std::array<cv::Point, 4> ahead_right{{{0, 0}, {-1, 0}, {-1, -1}, {0, -1}}};

/// Walks with the mask on the right, starting up the left edge of `pixel`. `grid` has a border.
Loop follow(cv::Mat1b& grid, cv::Point pixel) {
  Loop loop;
  std::int64_t area = 0;
  std::int64_t length = 0;
  const cv::Point start = pixel + cv::Point(0, 1);
  cv::Point at = start;
  int heading = up;
  do {
    at += forward[heading];
    area += at.x * forward[heading].y;
    ++length;
    if (heading == up) grid(at) = traced;
    const int left = (heading + 3) % 4;
    const bool inside_right = grid(at + ahead_right[heading]) != 0;
    const bool inside_left = grid(at + ahead_right[left]) != 0;
    if (inside_right && !inside_left) continue;
    cv::Point corner = (at - cv::Point(1, 1)) * unit;
    if (inside_left && !inside_right) corner += forward[left] - forward[heading];
    loop.corners.push_back(corner);
    heading = inside_left ? left : (heading + 1) % 4;
  } while (at != start || heading != up);
  loop.thickness = static_cast<double>(std::abs(area)) / static_cast<double>(length);
  return loop;
}

}  // namespace

std::vector<Loop> trace(const Mask& mask) {
  cv::Mat1b grid = mask.crop(mask.box() - cv::Point(1, 1) + cv::Size(2, 2));
  std::vector<Loop> loops;
  for (int y = 1; y + 1 < grid.rows; ++y) {
    const std::uint8_t* row = grid[y];
    const auto find = [&](int value, const std::uint8_t* from) {
      return static_cast<const std::uint8_t*>(std::memchr(from, value, row + grid.cols - from));
    };
    for (const std::uint8_t* at = find(255, row); at != nullptr; at = find(255, find(0, at))) {
      if (at[-1] == 0) loops.push_back(follow(grid, {static_cast<int>(at - row), y}));
    }
  }
  return loops;
}

}  // namespace herdmask::outline
