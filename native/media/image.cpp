#include "media/image.h"

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <strings.h>

#include "common/error.h"
#include "common/error_context.h"
#include "common/files.h"
#include "geometry/image_limit.h"
#include "media/bit_depth.h"
#include "media/image_header.h"

namespace herdmask {
namespace {

cv::Size upright_size(const ImageHeader& header) {
  return header.orientation >= 5 ? check_image_size(header.height, header.width)
                                 : check_image_size(header.width, header.height);
}

cv::Mat turn_upright(cv::Mat pixels, int orientation) {
  if (orientation >= 5) pixels = pixels.t();
  constexpr std::array flips{1, -1, 0};  // Left to right, both ways, top to bottom.
  if (const int flip = (orientation - 1) % 4; flip > 0) cv::flip(pixels, pixels, flips[flip - 1]);
  return pixels;
}

cv::Mat decode_pixels(std::string_view bytes, const ImageHeader& header, int flags) {
  upright_size(header);
  // Failures are thrown below, so OpenCV need not print them too.
  [[maybe_unused]] static const auto level_before =
      cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  const cv::_InputArray input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                              static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX)));
  cv::Mat pixels;
  try {
    if (!header.overruns) pixels = cv::imdecode(input, flags);
  } catch (const cv::Exception& error) {
    throw InputError("The {} image cannot be decoded: {}", header.kind, error.err);
  }
  if (pixels.cols != header.width || pixels.rows != header.height) {
    throw InputError("The {} image is truncated or damaged", header.kind);
  }
  return pixels;
}

std::string encode(const char* extension, const cv::Mat& pixels, const std::vector<int>& options) {
  cv::Mat reordered;
  if (pixels.channels() > 1) {
    cv::cvtColor(pixels, reordered,
                 pixels.channels() == 4 ? cv::COLOR_RGBA2BGRA : cv::COLOR_RGB2BGR);
  }
  std::vector<std::uint8_t> bytes;
  if (!cv::imencode(extension, reordered.empty() ? pixels : reordered, bytes, options)) {
    throw Error("Cannot encode a {}x{} image as {}", pixels.cols, pixels.rows, extension);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace

Image decode_image(std::string_view bytes) {
  const ImageHeader header = parse_image_header(bytes);
  // JPEG comes as RGB in one step. The other decoders do not all convert every depth themselves.
  const int colour = header.kind == "JPEG" ? cv::IMREAD_COLOR_RGB : cv::IMREAD_ANYCOLOR;
  cv::Mat pixels = to_eight_bits(
      decode_pixels(bytes, header, colour | cv::IMREAD_ANYDEPTH | cv::IMREAD_IGNORE_ORIENTATION));
  if (colour == cv::IMREAD_ANYCOLOR) {
    cv::cvtColor(pixels, pixels, pixels.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
  }
  return turn_upright(pixels, header.orientation);
}

cv::Mat decode_stored_pixels(std::string_view bytes) {
  return decode_pixels(bytes, parse_image_header(bytes), cv::IMREAD_UNCHANGED);
}

Image read_image(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  return with_context(path.string(), [&] { return decode_image(bytes); });
}

cv::Size decode_image_size(std::string_view bytes) {
  return upright_size(parse_image_header(bytes));
}

cv::Size read_image_size(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  return with_context(path.string(), [&] { return decode_image_size(bytes); });
}

bool has_image_extension(const std::filesystem::path& path) {
  constexpr std::array known{".jpg",  ".jpeg", ".jfif", ".png", ".tif", ".tiff",
                             ".webp", ".bmp",  ".gif",  ".pgm", ".ppm", ".pnm"};
  const std::string extension = path.extension();
  return std::ranges::any_of(
      known, [&](const char* candidate) { return strcasecmp(candidate, extension.c_str()) == 0; });
}

std::string encode_png(const cv::Mat& pixels) { return encode(".png", pixels, {}); }

std::string encode_jpeg(const Image& image, int quality) {
  return encode(".jpg", image, {cv::IMWRITE_JPEG_QUALITY, quality});
}

}  // namespace herdmask
