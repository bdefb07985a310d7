// The string holds each run, from the fourth on less the run two before it, as a signed number in
// groups of five bits, lowest first. A sixth bit says that more groups follow.

#include "formats/coco_rle.h"

#include "common/error.h"
#include "common/limits.h"

namespace herdmask {
namespace {

constexpr int group_bits = 5;
constexpr int more = 1 << group_bits;
constexpr int sign = more / 2;

}  // namespace

Runs to_coco_runs(const Mask& mask) {
  return to_runs(mask, {{}, mask.image_size()}, Scan::columns);
}

Mask from_coco_runs(std::span<const std::uint32_t> runs, cv::Size image_size) {
  return from_runs(runs, {{}, image_size}, image_size, Scan::columns);
}

std::string to_coco_string(const Mask& mask) {
  const Runs runs = to_coco_runs(mask);
  std::string text;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::int64_t rest = std::int64_t{runs[i]} - (i > 2 ? runs[i - 2] : 0);
    for (bool done = false; !done;) {
      const int group = static_cast<int>(rest & (more - 1));
      rest >>= group_bits;
      done = rest == ((group & sign) != 0 ? -1 : 0);
      text += static_cast<char>('0' + group + (done ? 0 : more));
    }
  }
  return text;
}

Mask from_coco_string(std::string_view text, cv::Size image_size) {
  const auto damaged = [] { return InputError("A mask's compressed run lengths are damaged"); };
  Runs runs;
  std::int64_t run = 0;
  int shift = 0;
  for (const char letter : text) {
    const int group = letter - '0';
    if (group < 0 || group >= 2 * more || shift > 32) throw damaged();
    run |= std::int64_t{group & (more - 1)} << shift;
    shift += group_bits;
    if ((group & more) != 0) continue;
    if ((group & sign) != 0) run -= std::int64_t{1} << shift;
    if (runs.size() > 2) run += runs[runs.size() - 2];
    if (run < 0 || run > limits::image_pixels) throw damaged();
    runs.push_back(run);
    run = shift = 0;
  }
  if (shift != 0) throw damaged();
  return from_coco_runs(runs, image_size);
}

}  // namespace herdmask
