#include "jobs/track_pass.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "common/error.h"

namespace herdmask {
namespace {

/// At most about this many frames are lost to a kill.
constexpr std::size_t segment_frames = 50;
/// A checkpoint takes megabytes, so a long video keeps this many, evenly spread.
constexpr std::size_t most_checkpoints = 24;

}  // namespace

TrackPass::TrackPass(Plan plan, const Context& context)
    : plan_(std::move(plan)), context_(context), keys_{context.key} {}

FrameToTrack TrackPass::input_at(int place) const {
  FrameToTrack input{.index = plan_.frames[place]};
  if (const auto found = plan_.labels.find(input.index); found != plan_.labels.end()) {
    input.labelled = found->second;
  }
  if (plan_.taken) input.taken = plan_.taken(input.index);
  input.find_new = plan_.find_new && plan_.find_new(input.index);
  return input;
}

ContentKey TrackPass::inputs_key(int seen) {
  if (seen > length()) return inputs_key(length()).then("end");
  while (std::ssize(keys_) <= seen) {
    FrameToTrack input = input_at(static_cast<int>(keys_.size()) - 1);
    for (const Mask& mask : input.taken) input.labelled.push_back({0, mask});
    keys_.push_back(keys_.back().then(pack_frame({input.index, input.labelled})));
    if (input.find_new) keys_.back() = keys_.back().then("find new");
  }
  return keys_[seen];
}

std::string TrackPass::file_name(int place, std::string_view kind) const {
  return fmt::format("{}-{:07}.{}", plan_.name, place, kind);
}

void TrackPass::resume() {
  resumed_ = true;
  const StateFolder* folder = context_.folder;
  if (folder == nullptr) return;

  std::vector<int> ends;
  for (int end = 0; end < length(); ends.push_back(end)) {
    const auto bytes = folder->load(file_name(end, "masks"));
    if (!bytes) break;
    const TrackSegment segment = unpack_segment(*bytes);
    if (segment.seen > length() + 1 || segment.inputs != inputs_key(segment.seen)) break;
    end = segment.end();
  }
  // Segments past the last checkpoint are sound, but the tracker must go through them again.
  for (; !ends.empty() && ends.back() < length(); ends.pop_back()) {
    if (const auto checkpoint = folder->load(file_name(ends.back(), "tracker"))) {
      tracker_ = context_.tracking.start(*checkpoint);
      break;
    }
  }

  std::set<std::string, std::less<>> kept;
  for (const int end : ends) {
    kept.insert({file_name(seen_, "masks"), file_name(end, "tracker")});
    segment_begins_.push_back(std::exchange(seen_, end));
    if (std::filesystem::exists(folder->path() / file_name(end, "tracker"))) {
      checkpoints_.push_back(end);
    }
  }
  open_.begin = seen_;
  remove_files(folder->path(), [&](std::string_view name) {
    return name.starts_with(plan_.name + '-') && !kept.contains(name);
  });
}

std::optional<TrackedFrame> TrackPass::result(int index) {
  if (!resumed_) resume();
  const std::vector<int>& frames = plan_.frames;
  const auto found = frames.front() < frames.back()
                         ? std::ranges::lower_bound(frames, index)
                         : std::ranges::lower_bound(frames, index, std::greater{});
  const auto place = static_cast<int>(found - frames.begin());
  while (place >= open_.end()) advance();

  if (place < open_.begin && (place < loaded_.begin || place >= loaded_.end())) {
    const int begin = *std::prev(std::ranges::upper_bound(segment_begins_, place));
    const auto bytes = context_.folder->load(file_name(begin, "masks"));
    if (!bytes) {
      throw Error("{} changed while the job ran. Run it again", context_.folder->path().string());
    }
    loaded_ = unpack_segment(*bytes);
  }
  const TrackSegment& segment = place < open_.begin ? loaded_ : open_;
  const std::string& packed = segment.frames[place - segment.begin];
  if (packed.empty()) return std::nullopt;
  return unpack_frame(packed, context_.size);
}

void TrackPass::advance() {
  context_.before_frame();
  if (!tracker_) tracker_ = context_.tracking.start({});
  if (seen_ == length()) {
    ++seen_;
    collect(tracker_->finish());
    if (open_.end() != length()) throw Error("The tracker kept frames back at the end");
  } else {
    FrameToTrack input = input_at(seen_);
    input.image = context_.reader.read(std::span(plan_.frames).subspan(seen_));
    ++seen_;
    ++computed_;
    awaited_.push_back(!input.image.empty());
    collect(awaited_.back() ? tracker_->push(input) : std::vector<TrackedFrame>());
  }
  if (open_.frames.size() >= segment_frames || open_.end() == length()) close_segment();
  if (open_.end() == length()) tracker_.reset();
}

void TrackPass::collect(const std::vector<TrackedFrame>& finished) {
  for (auto frame = finished.begin(); !awaited_.empty(); awaited_.pop_front()) {
    if (awaited_.front() && frame == finished.end()) break;
    open_.frames.push_back(awaited_.front() ? pack_frame(*frame++) : std::string());
  }
}

void TrackPass::close_segment() {
  if (open_.frames.empty()) return;
  const int end = open_.end();
  if (const StateFolder* folder = context_.folder) {
    open_.seen = seen_;
    open_.inputs = inputs_key(seen_);
    // The checkpoint comes first: whichever one lies beside a sound segment is then its own.
    if (end < length() && !folder->is_temporary()) {
      folder->save(file_name(end, "tracker"), tracker_->checkpoint());
      checkpoints_.push_back(end);
    }
    folder->save(file_name(open_.begin, "masks"), pack_segment(open_));
    segment_begins_.push_back(open_.begin);
    thin_checkpoints();
  }
  loaded_ = std::exchange(open_, {.begin = end});
}

void TrackPass::thin_checkpoints() {
  if (checkpoints_.size() <= most_checkpoints) return;
  const auto gap_without = [&](std::size_t i) {
    return checkpoints_[i + 1] - (i == 0 ? 0 : checkpoints_[i - 1]);
  };
  std::size_t least_missed = 0;
  for (std::size_t i = 1; i + 1 < checkpoints_.size(); ++i) {
    if (gap_without(i) < gap_without(least_missed)) least_missed = i;
  }
  context_.folder->remove(file_name(checkpoints_[least_missed], "tracker"));
  checkpoints_.erase(checkpoints_.begin() + static_cast<std::ptrdiff_t>(least_missed));
}

}  // namespace herdmask
