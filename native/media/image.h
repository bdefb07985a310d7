#pragma once

#include <filesystem>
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

}  // namespace herdmask
