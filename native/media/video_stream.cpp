#include "media/video_stream.h"

#include <algorithm>
#include <cerrno>
#include <span>

extern "C" {
#include <libavutil/avstring.h>
}

#include "common/error.h"
#include "common/limits.h"

namespace herdmask {
namespace {

// Those that hold their own pictures. FFmpeg's others include playlists, which open further files
// and addresses, and renderers that make a video of any text.
constexpr const char* containers =
    "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,dv,dhav,ivf,nut,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu";

ffmpeg::Owned<AVFormatContext> open_container(const std::filesystem::path& file) {
  std::error_code problem;
  if (!std::filesystem::is_regular_file(file, problem)) {
    throw InputError("Cannot read {}: {}", file.string(),
                     problem ? problem.message() : "it is not a file");
  }
  ffmpeg::silence();
  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  av_dict_set(&options, "format_whitelist", containers, 0);
  // AVI is then read by its table, which still places the frames that follow damage.
  av_dict_set(&options, "fflags", "+sortdts", 0);
  AVFormatContext* opened = nullptr;
  int status = avformat_open_input(&opened, ffmpeg::file_url(file).c_str(), nullptr, &options);
  av_dict_free(&options);
  ffmpeg::Owned<AVFormatContext> container(opened);
  if (status >= 0) status = avformat_find_stream_info(opened, nullptr);
  if (status == AVERROR(EACCES) || status == AVERROR(EIO)) {
    throw InputError("Cannot read {}: {}", file.string(), ffmpeg::reason(status));
  }
  if (status < 0) {
    throw InputError(
        "{} is not a video, or its recording was never finished. Give a video file such as MP4, "
        "MKV or AVI, or a folder of frames",
        file.string());
  }
  return container;
}

bool is_moving_picture(const AVStream* stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && stream->codecpar->width > 0 &&
         (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

}  // namespace

VideoStream::VideoStream(const std::filesystem::path& file)
    : file_(file), container_(open_container(file)) {
  const std::span streams(container_->streams, container_->nb_streams);
  const auto first = std::ranges::find_if(streams, is_moving_picture);
  if (first == streams.end()) throw InputError("{} holds no video", file.string());
  stream_ = *first;

  const AVCodecParameters& coding = *stream_->codecpar;
  if (std::int64_t{coding.width} * coding.height > limits::image_pixels) {
    throw LimitError("{} has frames of {}x{}; the limit is {} megapixels", file.string(),
                     coding.width, coding.height, limits::image_pixels / 1'000'000);
  }
  const AVCodec* codec = avcodec_find_decoder(coding.codec_id);
  decoder_.reset(avcodec_alloc_context3(codec));
  // The networks need the cores, and with one thread damage is found at the same frame every time.
  decoder_->thread_count = 1;
  decoder_->max_pixels = limits::image_pixels;
  if (avcodec_parameters_to_context(decoder_.get(), &coding) < 0 ||
      avcodec_open2(decoder_.get(), codec, nullptr) < 0) {
    throw InputError("Cannot decode the {} video in {}. Convert it to H.264",
                     avcodec_get_name(coding.codec_id), file.string());
  }
}

bool VideoStream::container_is(std::string_view name) const {
  return av_match_name(std::string(name).c_str(), container_->iformat->name) != 0;
}

AVPacket* VideoStream::next_packet() {
  passed_over_ = 0;
  while (true) {
    av_packet_unref(packet_.get());
    const std::int64_t before = avio_tell(container_->pb);
    const int status = av_read_frame(container_.get(), packet_.get());
    if (container_->pb->error < 0 && container_->pb->error != AVERROR_EOF) {
      throw Error("Cannot read {}: {}", file_.string(), ffmpeg::reason(container_->pb->error));
    }
    if (status < 0) {
      if (status == AVERROR_EOF || avio_tell(container_->pb) <= before) return nullptr;
      continue;  // The container has passed over something unreadable.
    }
    if (packet_->pos >= 0) {
      if (read_up_to_ >= 0) passed_over_ = std::max(passed_over_, packet_->pos - read_up_to_);
      read_up_to_ = packet_->pos + packet_->size;
    }
    if (packet_->stream_index == stream_->index && packet_->size > 0) return packet_.get();
  }
}

bool VideoStream::decode(AVPacket* packet, int number, const FrameSink& sink) {
  if (packet != nullptr) packet->pts = packet->dts = number;
  bool accepted = avcodec_send_packet(decoder_.get(), packet) >= 0;
  // A decoder may hold further frames behind one that fails, but some fail for ever.
  for (int failures = 0; failures < 32;) {
    ffmpeg::Owned<AVFrame> frame(av_frame_alloc());
    const int status = avcodec_receive_frame(decoder_.get(), frame.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
    if (status < 0) {
      accepted = false;
      ++failures;
    } else if (frame->pts >= 0 && frame->pts <= number) {
      sink(std::move(frame));
    }
  }
  return accepted;
}

void VideoStream::reset_decoder() { avcodec_flush_buffers(decoder_.get()); }

}  // namespace herdmask
