#pragma once

#include <opencv2/core.hpp>

namespace herdmask {

/// Cameras store 10, 12 or 14 bits in 16, so white is taken from the bits in use. Thermal cameras
/// fill only a sliver even of that, and floats have no white: those are stretched.
cv::Mat to_eight_bits(cv::Mat pixels);

}  // namespace herdmask
