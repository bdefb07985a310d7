#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "common/content_key.h"
#include "common/progress.h"

namespace herdmask {

/// Which packet of a video holds which frame. Frame numbers come from here and never from counting
/// what a decoder gives out, so neither a jump nor damage can shift them.
struct VideoIndex {
  static constexpr int none = -1;

  struct Packet {
    std::int64_t position = 0;  ///< In the file, in bytes.
    std::int64_t shown_at = 0;  ///< The container's presentation stamp.
    std::int64_t decoded_at = 0;
    int size = 0;
    int frame = none;  ///< None if it is never shown, as before the start of an edit.
    bool key = false;
    bool hidden = false;
    bool broken = false;       ///< It is cut short, or rests on what is lost.
    bool follows_gap = false;  ///< The container passed over bytes to reach it.
  };

  struct Frame {
    double seconds = 0;
    int packet = none;  ///< None if lost from the file.
    int start = 0;      ///< The key packet from which it is decoded.
    /// The last frame to be shown of those decoded up to this one. Once that is out, it is known
    /// whether this one rests on damage.
    int settled_by = 0;
  };

  std::vector<Packet> packets;  ///< In the order stored.
  std::vector<Frame> frames;    ///< In the order shown.
  double start_seconds = 0;
  ContentKey key;
};

/// Reads the whole file, but decodes it only if its time stamps do not tell the order of frames.
VideoIndex index_video(const std::filesystem::path& file, const Progress& progress);

}  // namespace herdmask
