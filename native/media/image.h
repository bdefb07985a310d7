#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <opencv2/core.hpp>

namespace herdmask {

/// Eight bits a channel, in red, green, blue order.
using Image = cv::Mat3b;

/// Decodes a file's bytes to the upright picture that a browser shows. Throws InputError for
/// what is no image or is cut short, and LimitError, before decoding, for too many pixels.
Image decode_image(std::string_view bytes);

/// As decode_image, with the path in any error.
Image read_image(const std::filesystem::path& path);

/// The values as stored, at their own depth and not turned: grey, BGR or BGRA. For masks.
cv::Mat decode_stored_pixels(std::string_view bytes);

/// The size that decode_image would give, from the header alone.
cv::Size decode_image_size(std::string_view bytes);
cv::Size read_image_size(const std::filesystem::path& path);

/// Whether the name ends as those of the images that can be decoded do, in either case.
bool has_image_extension(const std::filesystem::path& path);

/// `pixels` has eight bits a channel: grey, RGB or RGBA.
std::string encode_png(const cv::Mat& pixels);
std::string encode_jpeg(const Image& image, int quality = 90);

}  // namespace herdmask
