#include "media/video_writer.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <opencv2/imgproc.hpp>

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
}

#include "common/error.h"
#include "media/ffmpeg.h"

namespace herdmask {
namespace {

constexpr AVRational tick{1, 90'000};

}  // namespace

struct VideoWriter::State {
  std::filesystem::path file;
  ffmpeg::Owned<AVFormatContext> container;
  ffmpeg::Owned<AVCodecContext> encoder;
  ffmpeg::Owned<AVFrame> frame{av_frame_alloc()};
  ffmpeg::Owned<AVPacket> packet{av_packet_alloc()};
  cv::Mat planes;
  std::optional<double> first_seconds;
  std::int64_t interval = tick.den / 25;

  void check(int status) const {
    if (status < 0) throw Error("Cannot write {}: {}", file.string(), ffmpeg::reason(status));
  }

  void open_encoder(cv::Size size) {
    const AVCodec* codec = avcodec_find_encoder_by_name("libx264");
    if (codec == nullptr) check(AVERROR_ENCODER_NOT_FOUND);
    encoder.reset(avcodec_alloc_context3(codec));
    encoder->width = frame->width = size.width + size.width % 2;
    encoder->height = frame->height = size.height + size.height % 2;
    frame->format = encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder->colorspace = AVCOL_SPC_SMPTE170M;  // What OpenCV's conversion gives.
    encoder->color_range = AVCOL_RANGE_MPEG;
    encoder->time_base = tick;
    encoder->framerate = {25, 1};  // A hint for the quality: frames carry their own times.
    encoder->gop_size = 50;
    encoder->max_b_frames = 0;
    encoder->thread_count = 1;
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    check(av_opt_set(encoder->priv_data, "preset", "superfast", 0));
    check(avcodec_open2(encoder.get(), codec, nullptr));
  }

  void open_container() {
    AVFormatContext* made = nullptr;
    const std::string url = ffmpeg::file_url(file);
    check(avformat_alloc_output_context2(&made, nullptr, "mp4", url.c_str()));
    container.reset(made);
    AVStream* stream = avformat_new_stream(made, nullptr);
    stream->time_base = tick;
    check(avcodec_parameters_from_context(stream->codecpar, encoder.get()));
    check(avio_open(&made->pb, url.c_str(), AVIO_FLAG_WRITE));
    check(avformat_write_header(made, nullptr));
  }

  void encode(const AVFrame* picture) {
    check(avcodec_send_frame(encoder.get(), picture));
    int status = 0;
    while ((status = avcodec_receive_packet(encoder.get(), packet.get())) >= 0) {
      packet->duration = interval;
      av_packet_rescale_ts(packet.get(), tick, container->streams[0]->time_base);
      check(av_interleaved_write_frame(container.get(), packet.get()));
    }
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check(status);
  }
};

VideoWriter::VideoWriter(const std::filesystem::path& file, cv::Size size)
    : state_(std::make_unique<State>(file)) {
  ffmpeg::silence();
  state_->open_encoder(size);
  state_->open_container();
}

VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const Image& image, double seconds) {
  State& state = *state_;
  AVFrame& frame = *state.frame;
  Image even = image;
  if (image.cols != frame.width || image.rows != frame.height) {
    cv::copyMakeBorder(image, even, 0, frame.height - image.rows, 0, frame.width - image.cols,
                       cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  }
  cv::cvtColor(even, state.planes, cv::COLOR_RGB2YUV_I420);
  state.check(av_image_fill_arrays(frame.data, frame.linesize, state.planes.data,
                                   AV_PIX_FMT_YUV420P, frame.width, frame.height, 1));
  if (state.first_seconds) {
    const std::int64_t stamp = std::llround((seconds - *state.first_seconds) * tick.den);
    state.interval = std::max<std::int64_t>(1, stamp - frame.pts);
    frame.pts += state.interval;
  } else {
    state.first_seconds = seconds;
    frame.pts = 0;
  }
  state.encode(&frame);
}

void VideoWriter::finish() {
  state_->encode(nullptr);
  state_->check(av_write_trailer(state_->container.get()));
  state_->check(avio_closep(&state_->container->pb));
}

}  // namespace herdmask
