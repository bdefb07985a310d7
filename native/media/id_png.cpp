#include "media/id_png.h"

#include <algorithm>
#include <array>
#include <map>

#include <opencv2/imgproc.hpp>
#include <png.h>

#include "common/error.h"
#include "media/image.h"
#include "media/image_header.h"

namespace herdmask {
namespace {

using Kind = IdPicture::Kind;

/// Colours as one number each, with 0 for black and for whatever is mostly transparent.
int colour_code(const cv::Vec4b& pixel) {
  return pixel[3] < 128 ? 0 : pixel[0] << 16 | pixel[1] << 8 | pixel[2];
}

IdPicture from_colours(const cv::Mat4b& pixels) {
  std::map<int, int> ids{{0, 0}};
  int last = 0;
  for (const cv::Vec4b& pixel : pixels) {
    if (const int code = colour_code(pixel); code != last) ids.try_emplace(last = code);
    if (ids.size() > 256) throw InputError("Over 256 colours: this is a photo, not a mask");
  }
  std::map<int, int> known;
  for (int id = 0; id < 256; ++id) {
    const cv::Vec3b colour = id_colour(id);
    known[colour_code({colour[0], colour[1], colour[2], 255})] = id;
  }
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(ids, [&](const auto& entry) { return test(entry.first); });
  };
  const Kind kind = all([&](int code) { return known.contains(code); })  ? Kind::indexed
                    : all([](int code) { return code % 0x010101 == 0; }) ? Kind::grey
                                                                         : Kind::colour;
  int count = 0;
  for (auto& [code, id] : ids) {
    id = kind == Kind::grey ? code % 256 : kind == Kind::indexed ? known[code] : count++;
  }
  cv::Mat1w values(pixels.size());
  std::transform(pixels.begin(), pixels.end(), values.begin(),
                 [&](const cv::Vec4b& pixel) { return ids[colour_code(pixel)]; });
  return {values, kind};
}

/// libpng's simple interface, for its palette: OpenCV gives the colours and never the indices.
struct Png : png_image {
  Png() : png_image{.version = PNG_IMAGE_VERSION} {}
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { png_image_free(this); }

  void check(int succeeded) const {
    if (succeeded == 0) throw InputError("The PNG mask is truncated or damaged: {}", message);
  }
};

}  // namespace

cv::Vec3b id_colour(int id) {
  cv::Vec3b colour;
  for (int bit = 0; bit < 8; ++bit) colour[bit % 3] |= (id >> bit & 1) << (7 - bit / 3);
  return colour;
}

std::string encode_id_png(const cv::Mat1b& ids) {
  std::array<cv::Vec3b, 256> palette;
  for (int id = 0; id < 256; ++id) palette[id] = id_colour(id);
  Png png;
  png.width = ids.cols;
  png.height = ids.rows;
  png.format = PNG_FORMAT_RGB_COLORMAP;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  png.check(png_image_write_to_memory(&png, bytes.get(), &size, 0, ids.data,
                                      static_cast<int>(ids.step), palette.data()));
  return {bytes.get(), size};
}

IdPicture decode_id_png(std::string_view bytes) {
  decode_image_size(bytes);
  if (parse_image_header(bytes).overruns) throw InputError("The PNG mask is truncated or damaged");
  Png png;
  png.check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
  const bool indexed = (png.format & PNG_FORMAT_FLAG_COLORMAP) != 0;
  if (indexed) {
    cv::Mat1b indices(static_cast<int>(png.height), static_cast<int>(png.width));
    std::array<cv::Vec4b, 256> palette;
    png.format = PNG_FORMAT_RGBA_COLORMAP;
    png.check(png_image_finish_read(&png, nullptr, indices.data, 0, palette.data()));
    return {cv::Mat1w(indices)};
  }
  // libpng's simple interface would correct these values for gamma.
  cv::Mat stored = decode_stored_pixels(bytes);
  if (stored.channels() == 1) {
    return {cv::Mat1w(stored), Kind::grey, stored.depth() == CV_8U ? 255 : 65535};
  }
  if (stored.depth() != CV_8U) stored.convertTo(stored, CV_8U, 1 / 257.0);
  cv::cvtColor(stored, stored, stored.channels() == 4 ? cv::COLOR_BGRA2RGBA : cv::COLOR_BGR2RGBA);
  return from_colours(stored);
}

}  // namespace herdmask
