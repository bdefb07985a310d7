#include "label_studio/video.h"

#include <algorithm>
#include <ranges>

#include <spdlog/spdlog.h>

namespace herdmask::label_studio {
namespace {

using Clock = std::chrono::steady_clock;

}  // namespace

VideoBoxes::VideoBoxes(const Json& regions) {
  for (const Json& region : as_list(regions, "The result")) {
    if (text_at(region, "type") != "videorectangle") continue;
    BoxTrack track(region);
    if (!track.needs_tracking()) continue;
    if (std::exchange(object_, text_at(region, "to_name")) != object_) tracks_.clear();
    tracks_.push_back(std::move(track));
  }
}

const Object& VideoBoxes::video(const Config& config) const {
  const Object* found = config.object(object_);
  if (!found) throw InputError("The labelling config has no Video named {}", object_);
  return *found;
}

int VideoBoxes::follow(EditorFrames& frames, const Tracking& tracking,
                       const TrackOptions& options) {
  Seeds seeds;
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    tracks_[i].add_seeds(static_cast<int>(i) + 1, options.range, frames.size(), seeds);
  }
  TrackJob job(frames, std::move(seeds), tracking, options);
  while (const auto frame = job.next()) {
    for (const Animal& animal : frame->animals) {
      tracks_[animal.id - 1].add(frame->index, animal.mask.box());
    }
  }
  return job.summary().frames;
}

Json VideoBoxes::track(EditorFrames& frames, const Tracking& tracking, TrackOptions options,
                       std::optional<Deadline> deadline) {
  FrameSpan ahead{frames.count(), 0};
  int behind = 0;
  for (const BoxTrack& track : tracks_) {
    const int start = track.start_behind().value_or(0);
    behind = std::max(behind, start);
    const FrameSpan span = track.span_ahead(frames.count()).value_or(FrameSpan{start, start});
    ahead = {std::min(ahead.first, span.first), std::max({ahead.last, span.last, start})};
  }

  if (!deadline) {
    options.range = {behind > 0 ? 0 : ahead.first, ahead.last};
    follow(frames, tracking, options);
  } else {
    options.progress = [&, inner = options.progress](auto... progress) {
      if (inner) inner(progress...);
      if (Clock::now() > *deadline) throw Cancelled("Time is up");
    };
    try {
      const auto start = Clock::now();
      options.range = {ahead.first, ahead.last};
      const int done = follow(frames, tracking, options);
      // Frames tracked backwards come out only once all are done, so aim well within the time.
      const auto each = (Clock::now() - start) / std::max(done, 1);
      const auto affordable = std::min<std::int64_t>((*deadline - Clock::now()) / each / 2, behind);
      options.range = {static_cast<int>(std::max<std::int64_t>(behind - affordable, 0)), behind};
      if (affordable > 0 && options.range.first < ahead.first) follow(frames, tracking, options);
    } catch (const Cancelled& stop) {
      spdlog::info("{}, so tracking ends part of the way through the video", stop.what());
    }
  }

  Json regions = Json::array();
  for (BoxTrack& track : tracks_) regions.push_back(track.finish(frames));
  return regions;
}

}  // namespace herdmask::label_studio
