#include "media/video_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>

#include "common/error.h"
#include "media/video_stream.h"

namespace herdmask {
namespace {

using Packet = VideoIndex::Packet;
using Frame = VideoIndex::Frame;

/// H.264 and HEVC show a frame at most this far from where they store it.
constexpr int reorder_reach = 16;
/// More than any container puts between two packets of a whole file.
constexpr std::int64_t largest_header = 512;
/// A longer gap at a damaged place is a broken clock and not lost frames.
constexpr double longest_loss_seconds = 600;

void report(const VideoStream& video, const Progress& progress, std::string_view stage) {
  AVIOContext* file = video.container().pb;
  if (progress) progress(stage, avio_tell(file) >> 20, (avio_size(file) >> 20) + 1);
}

void list_packets(VideoStream& video, VideoIndex& index, const Progress& progress) {
  // Elsewhere the packets come from a table, or have padding between them.
  const bool packed = video.container_is("matroska") || video.container_is("flv");
  while (const AVPacket* packet = video.next_packet()) {
    const bool follows_gap =
        packed && !index.packets.empty() && video.bytes_passed_over() > largest_header;
    index.packets.push_back({.position = packet->pos,
                             .shown_at = packet->pts,
                             .decoded_at = packet->dts,
                             .size = packet->size,
                             .key = (packet->flags & AV_PKT_FLAG_KEY) != 0,
                             .hidden = (packet->flags & AV_PKT_FLAG_DISCARD) != 0,
                             .broken = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0,
                             .follows_gap = follows_gap});
    index.key = index.key.then(
        {reinterpret_cast<const char*>(packet->data), static_cast<std::size_t>(packet->size)});
    if (index.packets.size() % 1024 == 0) report(video, progress, "Indexing the video (MiB)");
  }
  // A damaged first packet no longer looks like a key frame, but the table still says that it is.
  const AVIndexEntry* first = avformat_index_get_entry(&video.stream(), 0);
  if (video.container_is("mov") && first != nullptr && !index.packets.empty()) {
    index.packets[0].key |= (first->flags & AVINDEX_KEYFRAME) != 0;
  }
}

/// Whether every packet has a time stamp, on a clock that is never set back.
bool has_steady_clock(const VideoStream& video, std::span<const Packet> packets) {
  auto decoded_at = packets | std::views::transform(&Packet::decoded_at) |
                    std::views::filter([](std::int64_t at) { return at != AV_NOPTS_VALUE; });
  return (video.container().iformat->flags & AVFMT_NOTIMESTAMPS) == 0 &&
         !std::ranges::contains(packets, AV_NOPTS_VALUE, &Packet::shown_at) &&
         std::ranges::is_sorted(decoded_at);
}

/// The packets by time stamp, or nothing where stamps do not tell the order of frames.
std::vector<int> order_by_stamps(const VideoStream& video, std::span<const Packet> packets) {
  const AVCodecParameters& coding = *video.stream().codecpar;
  const bool may_split_fields = coding.field_order > AV_FIELD_PROGRESSIVE;
  // As when a camera's raw stream is wrapped in MP4.
  const bool stamped_as_stored =
      coding.video_delay > 0 && std::ranges::is_sorted(packets, {}, &Packet::shown_at);
  if (may_split_fields || stamped_as_stored) return {};

  std::vector<int> order(packets.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int number) { return packets[number].hidden; });
  const auto stamp = [&](int number) { return packets[number].shown_at; };
  std::ranges::sort(order, {}, stamp);
  if (std::ranges::adjacent_find(order, {}, stamp) != order.end()) return {};
  return order;
}

/// The packets as the decoder shows them, up to `limit`. Those that damage keeps from it are
/// counted where they are stored.
std::vector<int> order_by_decoding(const std::filesystem::path& file, std::size_t limit,
                                   const Progress& progress) {
  VideoStream video(file);
  std::vector<int> shown;
  std::vector<int> at_risk;
  const auto note = [&](ffmpeg::Owned<AVFrame> frame) {
    shown.push_back(static_cast<int>(frame->pts));
  };
  int number = 0;
  for (bool damaged = false; shown.size() < limit; ++number) {
    AVPacket* packet = video.next_packet();
    if (packet != nullptr && (packet->flags & AV_PKT_FLAG_KEY) != 0) damaged = false;
    damaged |= !video.decode(packet, number, note) && !shown.empty();
    if (packet == nullptr) break;
    if (damaged) at_risk.push_back(number);
    if (number % 32 == 31) report(video, progress, "Numbering the frames (MiB)");
  }

  std::vector<bool> given(number + 1);
  std::erase_if(shown, [&](int packet) {
    const bool again = given[packet];
    given[packet] = true;
    return again;
  });
  std::erase_if(at_risk, [&](int packet) { return given[packet]; });
  std::vector<int> order;
  auto lost = at_risk.begin();
  for (const int packet : shown) {
    while (lost != at_risk.end() && *lost < packet) order.push_back(*lost++);
    order.push_back(packet);
  }
  order.insert(order.end(), lost, at_risk.end());
  return order;
}

/// A file cut from a longer stream may start with frames that rest on what was cut away.
void drop_undecodable_start(const std::filesystem::path& file, std::span<const Packet> packets,
                            std::vector<int>& order) {
  if (packets[0].key && packets[order[0]].shown_at >= packets[0].shown_at) return;
  const std::vector<int> first = order_by_decoding(file, 1, {});
  order.erase(order.begin(), first.empty() ? order.end() : std::ranges::find(order, first[0]));
}

double usual_interval(std::span<const Frame> frames, double otherwise) {
  std::vector<double> intervals;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    intervals.push_back(frames[i].seconds - frames[i - 1].seconds);
  }
  std::erase(intervals, 0.0);
  if (intervals.empty()) return otherwise;
  std::ranges::sort(intervals);
  // Stamps are rounded, often to milliseconds, so the median alone drifts over a long gap.
  const double median = intervals[intervals.size() / 2];
  std::erase_if(intervals, [&](double interval) { return std::abs(interval / median - 1) > 0.25; });
  return std::reduce(intervals.begin(), intervals.end()) / static_cast<double>(intervals.size());
}

/// Gives their numbers back to frames that are lost from the file. A gap in time is only a slower
/// frame rate, unless the container shows damage there too.
std::vector<Frame> with_lost_frames(std::span<const Frame> frames, std::span<Packet> packets,
                                    double interval) {
  std::vector<Frame> all{frames[0]};
  for (const Frame& frame : frames.subspan(1)) {
    const double from = all.back().seconds;
    const double gap = frame.seconds - from;
    const auto near = packets | std::views::drop(std::max(0, frame.packet - reorder_reach)) |
                      std::views::take(2 * reorder_reach);
    const auto damage = std::ranges::find_if(
        near, [](const Packet& packet) { return packet.broken || packet.follows_gap; });
    if (gap > 1.5 * interval && gap < longest_loss_seconds && damage != near.end()) {
      const double steps = std::round(gap / interval);
      for (int i = 1; i < steps; ++i) all.push_back({.seconds = from + gap * i / steps});
      // What is lost may have begun inside the packet before the gap.
      if (damage->follows_gap) std::prev(damage)->broken = true;
      if (damage->follows_gap && !damage->key) damage->broken = true;
    }
    all.push_back(frame);
  }
  return all;
}

void time_frames(const VideoStream& video, std::span<const int> order, bool steady_clock,
                 VideoIndex& index) {
  const AVRational rate = av_guess_frame_rate(&video.container(), &video.stream(), nullptr);
  double interval = rate.num > 0 && rate.den > 0 ? av_q2d(av_inv_q(rate)) : 1.0 / 25;
  for (const int packet : order) {
    const double seconds = static_cast<double>(index.frames.size()) * interval;
    index.frames.push_back({.seconds = seconds, .packet = packet});
  }
  if (!steady_clock) return;

  std::vector<double> stamps;
  for (const int packet : order) stamps.push_back(index.packets[packet].shown_at);
  std::ranges::sort(stamps);
  const double tick = av_q2d(video.stream().time_base);
  for (std::size_t i = 0; i < stamps.size(); ++i) {
    index.frames[i].seconds = (stamps[i] - stamps[0]) * tick;
  }
  index.start_seconds = std::max(0.0, stamps[0] * tick);
  interval = usual_interval(index.frames, interval);

  // An MP4 file's table outlives the end of a copy that was cut short. Otherwise it loses nothing.
  const bool has_table = video.container_is("mov");
  const auto cut_off =
      has_table ? avformat_index_get_entries_count(&video.stream()) - std::ssize(index.packets) : 0;
  if (cut_off > 0) index.packets.back().broken = true;
  const auto frames = static_cast<std::size_t>(std::ssize(order) + std::max<long>(cut_off, 0));
  if (!has_table || cut_off > 0) {
    index.frames = with_lost_frames(index.frames, index.packets, interval);
  }
  while (index.frames.size() < frames) {
    index.frames.push_back({.seconds = index.frames.back().seconds + interval});
  }
}

void link_packets_and_frames(VideoIndex& index) {
  for (int i = 0; i < std::ssize(index.frames); ++i) {
    if (const int packet = index.frames[i].packet; packet != VideoIndex::none) {
      index.packets[packet].frame = i;
    }
  }
  int key = 0;
  int key_before = 0;
  int latest = 0;
  for (int number = 0; number < std::ssize(index.packets); ++number) {
    const Packet& packet = index.packets[number];
    if (packet.key) key_before = std::exchange(key, number);
    if (packet.frame == VideoIndex::none) continue;
    Frame& frame = index.frames[packet.frame];
    // A frame shown before its key frame also draws on the group before.
    frame.start = packet.frame < index.packets[key].frame ? key_before : key;
    frame.settled_by = latest = std::max(latest, packet.frame);
  }
}

}  // namespace

VideoIndex index_video(const std::filesystem::path& file, const Progress& progress) {
  VideoStream video(file);
  VideoIndex index;
  list_packets(video, index, progress);

  const bool steady_clock = has_steady_clock(video, index.packets);
  std::vector<int> order;
  if (steady_clock) order = order_by_stamps(video, index.packets);
  if (order.empty()) {
    order = order_by_decoding(file, index.packets.size() + 1, progress);
  } else {
    drop_undecodable_start(file, index.packets, order);
  }
  if (order.empty()) throw InputError("{} holds no frame that can be decoded", file.string());

  time_frames(video, order, steady_clock, index);
  link_packets_and_frames(index);
  index.key = index.key.then(fmt::format("{} from {}", index.frames.size(), order[0]));
  return index;
}

}  // namespace herdmask
