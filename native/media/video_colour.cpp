#include "media/video_colour.h"

#include <array>
#include <cmath>

extern "C" {
#include <libavutil/display.h>
#include <libavutil/pixdesc.h>
}

#include "common/error.h"

namespace herdmask {
namespace {

int clockwise_quarter_turns(const AVCodecParameters& coding) {
  const AVPacketSideData* matrix = av_packet_side_data_get(
      coding.coded_side_data, coding.nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  if (matrix == nullptr || matrix->size < 9 * sizeof(std::int32_t)) return 0;
  const double degrees = av_display_rotation_get(reinterpret_cast<std::int32_t*>(matrix->data));
  return std::isnan(degrees) ? 0 : static_cast<int>(std::lround(-degrees / 90) + 4) % 4;
}

}  // namespace

RgbConverter::RgbConverter(const AVCodecParameters& coding, bool force_bt601)
    : stored_size_(coding.width, coding.height),
      quarter_turns_(clockwise_quarter_turns(coding)),
      force_bt601_(force_bt601) {}

cv::Size RgbConverter::upright_size() const {
  return quarter_turns_ % 2 == 0 ? stored_size_ : cv::Size(stored_size_.height, stored_size_.width);
}

void RgbConverter::prepare_for(const AVFrame& frame) {
  const std::tuple kind(frame.width, frame.height, frame.format, frame.colorspace,
                        frame.color_range);
  if (scaler_ && kind == prepared_for_) return;
  const auto format = static_cast<AVPixelFormat>(frame.format);
  scaler_.reset(sws_getContext(frame.width, frame.height, format, stored_size_.width,
                               stored_size_.height, AV_PIX_FMT_RGB24, SWS_BILINEAR, nullptr,
                               nullptr, nullptr));
  if (!scaler_) throw InputError("Cannot convert {} video to RGB", av_get_pix_fmt_name(format));
  // An untagged video gets BT.601 too, as in FFmpeg and CVAT.
  const int* matrix = sws_getCoefficients(force_bt601_ ? SWS_CS_ITU601 : int{frame.colorspace});
  constexpr int one = 1 << 16;
  sws_setColorspaceDetails(scaler_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0,
                           matrix, 1, 0, one, one);
  prepared_for_ = kind;
}

Image RgbConverter::operator()(const AVFrame& frame) {
  prepare_for(frame);
  // The vector code writes whole blocks of pixels, past the end of a row and of the last row.
  padded_.create(stored_size_.height + 1, static_cast<int>(cv::alignSize(stored_size_.width, 64)));
  const std::array<std::uint8_t*, 4> planes{padded_.data};
  const std::array<int, 4> strides{static_cast<int>(padded_.step)};
  sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
            strides.data());
  const Image stored = padded_(cv::Rect({}, stored_size_));
  if (quarter_turns_ == 0) return stored.clone();

  constexpr std::array turns{cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180,
                             cv::ROTATE_90_COUNTERCLOCKWISE};
  Image upright;
  cv::rotate(stored, upright, turns[quarter_turns_ - 1]);
  return upright;
}

}  // namespace herdmask
