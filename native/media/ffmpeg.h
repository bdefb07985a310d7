#pragma once

#include <filesystem>
#include <memory>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>
}

/// Owning handles for FFmpeg's objects. Only the sources of this folder include it.
namespace herdmask::ffmpeg {

struct Free {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(AVFormatContext* container) const;
};

template <class Object>
using Owned = std::unique_ptr<Object, Free>;

/// What a negative status means.
std::string reason(int status);

/// The address of a local file, whatever colons its name holds.
std::string file_url(const std::filesystem::path& path);

/// Stops FFmpeg's own messages, which would break into the progress bar. Ours name the cause.
void silence();

}  // namespace herdmask::ffmpeg
