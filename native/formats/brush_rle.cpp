// One bit stream, highest bit first, over the image's RGBA values. The header holds their number,
// the bits in a value, and four widths for counts. A record says whether it repeats one value or
// lists several, which width its count has, and the count. Sizes and counts are stored less one.

#include "formats/brush_rle.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "geometry/image_limit.h"
#include "geometry/runs.h"

namespace herdmask {
namespace {

constexpr int channels = 4;
constexpr std::array<int, 4> count_widths{3, 4, 8, 16};

class BitWriter {
 public:
  void put(std::uint32_t value, int width) {
    held_ = held_ << width | value;
    for (count_ += width; count_ >= 8; count_ -= 8) bytes_.push_back(held_ >> (count_ - 8));
  }
  std::vector<std::uint8_t> finish() && {
    put(0, 8 - count_);
    return std::move(bytes_);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::uint64_t held_ = 0;
  int count_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  std::uint32_t take(int width) {
    for (; count_ < width; count_ += 8) {
      if (bytes_.empty()) throw InputError("A brush mask's run lengths end early");
      held_ = held_ << 8 | bytes_.front();
      bytes_ = bytes_.subspan(1);
    }
    count_ -= width;
    return held_ >> count_ & ((std::uint64_t{1} << width) - 1);
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::uint64_t held_ = 0;
  int count_ = 0;
};

/// Calls `visit` with an alpha value and how many pixels in a row have it.
void for_each_alpha(std::span<const std::uint8_t> bytes, cv::Size size, const auto& visit) {
  BitReader bits(bytes);
  const std::uint32_t total = bits.take(32);
  if (total != std::int64_t{size.area()} * channels) {
    throw InputError("A brush mask has {} pixels, but the {}x{} image has {}", total / channels,
                     size.width, size.height, size.area());
  }
  const int value_width = static_cast<int>(bits.take(5)) + 1;
  std::array<int, 4> widths{};
  for (int& width : widths) width = static_cast<int>(bits.take(4)) + 1;

  for (std::uint32_t at = 0; at < total;) {
    const bool repeat = bits.take(1) == 1;
    const std::uint32_t count = bits.take(widths[bits.take(2)]) + 1;
    if (count > total - at) throw InputError("A brush mask's run lengths overrun the image");
    const std::uint32_t step = repeat ? count : 1;
    for (const std::uint32_t end = at + count; at < end; at += step) {
      const std::uint32_t value = bits.take(value_width);
      const std::uint32_t pixels = (at + step) / channels - at / channels;
      if (pixels > 0) visit(value, pixels);
    }
  }
}

}  // namespace

std::vector<std::uint8_t> to_brush_rle(const Mask& mask) {
  BitWriter bits;
  bits.put(mask.image_size().area() * channels, 32);
  bits.put(8 - 1, 5);
  for (const int width : count_widths) bits.put(width - 1, 4);

  const Runs runs = to_runs(mask, {{}, mask.image_size()});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::uint32_t rest = runs[i] * channels;
    int index = 0;
    while (index < 3 && rest > 1U << count_widths[index]) ++index;
    while (rest > 0) {
      const std::uint32_t count = std::min(rest, 1U << count_widths[index]);
      bits.put(1, 1);
      bits.put(index, 2);
      bits.put(count - 1, count_widths[index]);
      bits.put(i % 2 == 1 ? 255 : 0, 8);
      rest -= count;
    }
  }
  return std::move(bits).finish();
}

Mask from_brush_rle(std::span<const std::uint8_t> bytes, cv::Size image_size) {
  check_image_size(image_size.width, image_size.height);
  std::uint32_t peak = 0;
  for_each_alpha(bytes, image_size,
                 [&](std::uint32_t alpha, std::uint32_t) { peak = std::max(peak, alpha); });
  Runs runs{0};
  for_each_alpha(bytes, image_size, [&](std::uint32_t alpha, std::uint32_t pixels) {
    if ((alpha > peak / 2) != (runs.size() % 2 == 0)) runs.push_back(0);
    runs.back() += pixels;
  });
  return from_runs(runs, {{}, image_size}, image_size);
}

}  // namespace herdmask
