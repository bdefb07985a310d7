#include "media/bit_depth.h"

namespace herdmask {

cv::Mat to_eight_bits(cv::Mat pixels) {
  if (pixels.depth() == CV_8U) return pixels;
  if (pixels.depth() == CV_32F) cv::patchNaNs(pixels);
  double low = 0;
  double high = 0;
  cv::minMaxIdx(pixels.reshape(1), &low, &high);
  double white = 255;
  while (white < high && white < 65535) white = white * 4 + 3;
  const bool sliver = white > 255 && high - low < white / 4;
  const bool stretch = high > low && (pixels.depth() != CV_16U || sliver);
  const double scale = 255 / (stretch ? high - low : white);
  cv::Mat scaled;
  pixels.convertTo(scaled, CV_8U, scale, stretch ? -low * scale : 0);
  return scaled;
}

}  // namespace herdmask
