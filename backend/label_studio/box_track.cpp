#include "label_studio/box_track.h"

#include <ranges>
#include <set>

#include "formats/label_studio_regions.h"
#include "formats/shapes.h"
#include "geometry/keyframes.h"
#include "label_studio/signature.h"

namespace herdmask::label_studio {
namespace {

/// Whether the box goes on being shown after this keyframe.
bool goes_on(const Json& keyframe) { return flag_at(keyframe, "enabled", true); }

}  // namespace

BoxTrack::BoxTrack(Json region) : region_(std::move(region)) {
  for (const Json& keyframe : list_at(member(region_, "value"), "sequence")) {
    (signed_with(keyframe) ? ours_ : theirs_)[to_frame(number_at(keyframe, "frame") - 1)] =
        keyframe;
  }
  if (theirs_.empty()) return;
  if (ours_.empty() && theirs_.size() > 1 && !goes_on(theirs_.rbegin()->second)) return;

  goes_back_ = ours_.empty() && theirs_.begin()->first > 0;
  for (const auto& [frame, keyframe] : theirs_) {
    const auto next = ours_.upper_bound(frame);
    const bool done = next != ours_.end() && signed_with(next->second) == stamp_of(keyframe);
    if (goes_on(keyframe) && !done && !theirs_.contains(frame + 1)) to_follow_.push_back(frame);
  }
}

int BoxTrack::end_of_span(int start, int frame_count) const {
  const auto next = theirs_.upper_bound(start);
  return next == theirs_.end() ? frame_count : std::min(next->first, frame_count);
}

std::optional<FrameSpan> BoxTrack::span_ahead(int frame_count) const {
  if (to_follow_.empty()) return std::nullopt;
  return FrameSpan{to_follow_.front(), end_of_span(to_follow_.back(), frame_count)};
}

std::optional<int> BoxTrack::start_behind() const {
  return goes_back_ ? std::optional(theirs_.begin()->first) : std::nullopt;
}

void BoxTrack::add_seeds(int id, const FrameRange& range, cv::Size size, Seeds& seeds) const {
  for (const auto& [frame, keyframe] : theirs_) {
    if (range.spans(frame)) seeds.push_back({frame, id, {.box = box_in(keyframe, size)}});
  }
}

void BoxTrack::redraw(int start, int end, const EditorFrames& frames) {
  const std::ranges::subrange reached(tracked_.upper_bound(start), tracked_.lower_bound(end));
  if (start >= end || reached.empty()) return;
  const int last = reached.back().first;
  ours_.erase(ours_.upper_bound(start), ours_.upper_bound(last));

  KeyframePicker picker;
  std::set<int> before_gaps;
  const auto hide = [&] {
    picker.cut();
    if (!picker.keyframes().empty()) before_gaps.insert(picker.keyframes().back().frame);
  };
  // The person's keyframe says that the box goes on, so one of ours must come after it to end it.
  if (start >= 0 && reached.front().second.empty()) {
    picker.add_box(reached.front().first, box_in(theirs_.at(start), frames.size()));
  }
  for (const auto& [frame, box] : reached) box.empty() ? hide() : picker.add_box(frame, box);
  const bool nothing_follows =
      theirs_.upper_bound(last) == theirs_.end() && ours_.upper_bound(last) == ours_.end();
  nothing_follows ? hide() : picker.cut();

  const int stamp = stamp_of(start >= 0 ? theirs_.at(start) : theirs_.begin()->second);
  for (const auto& [frame, corners] : picker.keyframes()) {
    const cv::Rect2f box = cv::Rect2f(corners[0], corners[1]);
    Json& keyframe = ours_[frame] = box_value(box, frames.size());
    keyframe["frame"] = frame + 1;
    keyframe["time"] = frames.seconds(frame + 1);
    keyframe["enabled"] = !before_gaps.contains(frame);
    sign(keyframe, stamp);
  }
}

Json BoxTrack::finish(const EditorFrames& frames) {
  if (goes_back_) redraw(-1, theirs_.begin()->first, frames);
  for (const int start : to_follow_) redraw(start, end_of_span(start, frames.count()), frames);

  std::map<int, Json> all = theirs_;
  all.insert(ours_.begin(), ours_.end());
  Json& value = region_["value"];
  value["sequence"] = Json::array();
  for (Json& keyframe : all | std::views::values) value["sequence"].push_back(std::move(keyframe));
  value.emplace("framesCount", frames.count());
  value.emplace("duration", frames.duration());
  return region_;
}

}  // namespace herdmask::label_studio
