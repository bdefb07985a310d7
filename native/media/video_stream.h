#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "media/ffmpeg.h"

namespace herdmask {

/// The packets of a file's picture stream, and their decoder.
class VideoStream {
 public:
  /// Throws InputError unless the file is a video that can be decoded.
  explicit VideoStream(const std::filesystem::path& file);

  [[nodiscard]] AVFormatContext& container() const { return *container_; }
  [[nodiscard]] AVStream& stream() const { return *stream_; }
  [[nodiscard]] bool container_is(std::string_view name) const;

  /// The next packet, valid until the next call, or null at the end.
  AVPacket* next_packet();
  /// Bytes between the last packet and the one before it that belong to no stream.
  [[nodiscard]] std::int64_t bytes_passed_over() const { return passed_over_; }

  using FrameSink = std::function<void(ffmpeg::Owned<AVFrame>)>;
  /// Hands over the frames that the packet completes, or for null all that remain. A frame's `pts`
  /// is its packet's `number`. False if the decoder rejects the packet.
  bool decode(AVPacket* packet, int number, const FrameSink& sink);
  /// Forgets the frames seen so far, as is needed after a jump.
  void reset_decoder();

 private:
  std::filesystem::path file_;
  ffmpeg::Owned<AVFormatContext> container_;
  AVStream* stream_ = nullptr;
  ffmpeg::Owned<AVCodecContext> decoder_;
  ffmpeg::Owned<AVPacket> packet_{av_packet_alloc()};
  std::int64_t read_up_to_ = -1;
  std::int64_t passed_over_ = 0;
};

}  // namespace herdmask
