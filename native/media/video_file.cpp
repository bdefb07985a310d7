#include <algorithm>
#include <map>
#include <utility>

#include "common/error.h"
#include "media/frame_source.h"
#include "media/video_colour.h"
#include "media/video_index.h"
#include "media/video_stream.h"

namespace herdmask {
namespace {

/// Frames decode only forwards, so going backwards keeps this much of what was passed on the way.
constexpr std::int64_t backward_bytes = std::int64_t{192} << 20;
/// Up to this many packets, reading on is as quick as seeking.
constexpr int short_jump = 256;

class VideoFile final : public FrameSource {
 public:
  VideoFile(const std::filesystem::path& file, const VideoOptions& options)
      : file_(file),
        index_(index_video(file, options.progress)),
        video_(file),
        to_rgb_(*video_.stream().codecpar, options.force_bt601),
        key_(index_.key.then(fmt::format("{} {}", to_rgb_.quarter_turns(), options.force_bt601))),
        never_shown_(index_.frames.size()) {
    for (int number = 0; number < std::ssize(index_.packets); ++number) {
      if (index_.packets[number].broken) note_damage(number);
    }
  }

  [[nodiscard]] int count() const override { return static_cast<int>(index_.frames.size()); }
  [[nodiscard]] cv::Size size() const override { return to_rgb_.upright_size(); }
  [[nodiscard]] double seconds(int index) const override { return index_.frames.at(index).seconds; }
  [[nodiscard]] double start_seconds() const override { return index_.start_seconds; }
  ContentKey key() override { return key_; }

  Image read(int index) override {
    const int start = index_.frames.at(index).start;
    step_back_ = std::max(0, std::exchange(wanted_, index) - index);
    std::erase_if(held_, [&](const auto& held) { return !worth_holding(held.first); });
    if (is_damaged(index)) return {};

    const bool lies_ahead = index > last_shown_ && start >= started_at_ && start <= next_packet_;
    if (!held_.contains(index) && !lies_ahead) start_at(start);
    decode_until_settled(index);
    if (!held_.contains(index) && !is_damaged(index) && start > 0) {
      // A camera that refreshes its picture strip by strip has key frames that are not yet whole.
      start_at(key_before(start));
      decode_until_settled(index);
    }
    if (!held_.contains(index)) never_shown_[index] = true;
    return is_damaged(index) ? Image() : to_rgb_(*held_.at(index));
  }

 private:
  /// A damaged packet smears every frame decoded after it, up to the next key frame.
  [[nodiscard]] bool is_damaged(int index) const {
    const VideoIndex::Frame& frame = index_.frames[index];
    const auto damage = first_damage_.find(frame.start);
    return frame.packet == VideoIndex::none || never_shown_[index] ||
           (damage != first_damage_.end() && damage->second <= frame.packet);
  }

  void note_damage(int packet) {
    const int frame = index_.packets[packet].frame;
    if (frame == VideoIndex::none) return;
    int& first = first_damage_.try_emplace(index_.frames[frame].start, packet).first->second;
    first = std::min(first, packet);
  }

  [[nodiscard]] bool worth_holding(int frame) const {
    if (step_back_ == 0) return frame >= wanted_;
    const int behind = wanted_ - frame;
    return behind >= 0 && behind % step_back_ == 0 &&
           behind / step_back_ * frame_bytes_ <= backward_bytes;
  }

  [[nodiscard]] int key_before(int packet) const {
    for (--packet; packet > 0 && !index_.packets[packet].key;) --packet;
    return std::max(packet, 0);
  }

  void decode_until_settled(int index) {
    const auto take = [&](ffmpeg::Owned<AVFrame> frame) { receive(std::move(frame)); };
    const int end = static_cast<int>(index_.packets.size());
    while (last_shown_ < index_.frames[index].settled_by && next_packet_ <= end) {
      const int number = next_packet_++;
      AVPacket* packet = number == end ? nullptr : read_packet();
      if (packet == nullptr && number < end) {
        throw Error("{} changed while it was being read", file_.string());
      }
      if (packet != nullptr && rests_on_unread(number)) continue;
      if (!video_.decode(packet, number, take) && packet != nullptr) note_damage(number);
    }
  }

  [[nodiscard]] bool rests_on_unread(int packet) const {
    const int frame = index_.packets[packet].frame;
    return frame != VideoIndex::none && index_.frames[frame].start < started_at_;
  }

  void receive(ffmpeg::Owned<AVFrame> picture) {
    const auto packet = static_cast<int>(picture->pts);
    if (packet >= std::ssize(index_.packets)) return;
    const int frame = index_.packets[packet].frame;
    if (frame == VideoIndex::none) return;
    if (picture->decode_error_flags != 0 || (picture->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
      note_damage(packet);
    }
    if (last_shown_ == VideoIndex::none) {
      started_whole_ = started_at_ == 0 || picture->pict_type == AV_PICTURE_TYPE_I;
    } else {
      for (int passed = last_shown_ + 1; passed < frame; ++passed) never_shown_[passed] = true;
    }
    never_shown_[frame] = false;
    last_shown_ = std::max(last_shown_, frame);
    frame_bytes_ = 0;
    for (const AVBufferRef* plane : picture->buf) {
      if (plane != nullptr) frame_bytes_ += static_cast<std::int64_t>(plane->size);
    }
    if (!started_whole_ && index_.frames[frame].start == started_at_) return;
    // Frames after the wanted one are few, and the next read() drops them if it goes backwards.
    if (frame > wanted_ || worth_holding(frame)) held_[frame] = std::move(picture);
  }

  AVPacket* read_packet() {
    AVPacket* found = std::exchange(found_by_seek_, nullptr);
    return found != nullptr ? found : video_.next_packet();
  }

  void start_at(int key) {
    const bool close_ahead = key >= next_packet_ && key - next_packet_ <= short_jump;
    if (!close_ahead && !seek(key)) {
      video_ = VideoStream(file_);
      next_packet_ = 0;
    }
    for (; next_packet_ < key; ++next_packet_) read_packet();
    video_.reset_decoder();
    started_at_ = key;
    last_shown_ = VideoIndex::none;
  }

  /// Containers seek only roughly, so this aims early and knows the packet by its place and size.
  bool seek(int key) {
    found_by_seek_ = nullptr;
    const VideoIndex::Packet& target = index_.packets[key];
    const VideoIndex::Packet& earlier = index_.packets[key_before(key)];
    AVFormatContext& container = video_.container();
    const bool by_place = (container.iformat->flags & (AVFMT_TS_DISCONT | AVFMT_NOTIMESTAMPS)) != 0;
    const std::int64_t stamp =
        earlier.decoded_at != AV_NOPTS_VALUE ? earlier.decoded_at : earlier.shown_at;
    if (target.position < 0 ||
        av_seek_frame(&container, video_.stream().index, by_place ? earlier.position : stamp,
                      by_place ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD) < 0) {
      return false;
    }
    AVPacket* packet = video_.next_packet();
    while (packet != nullptr && packet->pos < target.position) packet = video_.next_packet();
    // An edited MP4 file may play one packet at two times.
    if (packet == nullptr || packet->pos != target.position || packet->size != target.size ||
        (video_.container_is("mov") && packet->pts != target.shown_at)) {
      return false;
    }
    found_by_seek_ = packet;
    next_packet_ = key;
    return true;
  }

  std::filesystem::path file_;
  VideoIndex index_;
  VideoStream video_;
  RgbConverter to_rgb_;
  ContentKey key_;

  std::map<int, int> first_damage_;  ///< By key packet: the first damaged packet of its group.
  std::vector<bool> never_shown_;    ///< By frame: the decoder passed it over.

  int wanted_ = 0;
  int step_back_ = 0;  ///< From the frame read before to the wanted one; 0 going forwards.
  std::map<int, ffmpeg::Owned<AVFrame>> held_;
  std::int64_t frame_bytes_ = 0;

  int started_at_ = 0;
  bool started_whole_ = true;
  int next_packet_ = 0;
  AVPacket* found_by_seek_ = nullptr;
  int last_shown_ = VideoIndex::none;
};

}  // namespace

std::unique_ptr<FrameSource> open_video(const std::filesystem::path& file,
                                        const VideoOptions& options) {
  return std::make_unique<VideoFile>(file, options);
}

}  // namespace herdmask
