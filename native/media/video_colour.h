#pragma once

#include <tuple>

#include "media/ffmpeg.h"
#include "media/image.h"

namespace herdmask {

/// Turns a stream's decoded frames into upright RGB images, all of the size that it declares.
class RgbConverter {
 public:
  RgbConverter(const AVCodecParameters& coding, bool force_bt601);

  [[nodiscard]] cv::Size upright_size() const;
  [[nodiscard]] int quarter_turns() const { return quarter_turns_; }

  Image operator()(const AVFrame& frame);

 private:
  void prepare_for(const AVFrame& frame);

  cv::Size stored_size_;
  int quarter_turns_;  ///< Clockwise, from 0 to 3.
  bool force_bt601_;
  Image padded_;
  ffmpeg::Owned<SwsContext> scaler_;
  std::tuple<int, int, int, AVColorSpace, AVColorRange> prepared_for_;
};

}  // namespace herdmask
