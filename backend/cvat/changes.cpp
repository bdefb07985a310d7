#include "cvat/changes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "formats/cvat_rle.h"
#include "formats/shapes.h"
#include "geometry/keyframes.h"
#include "geometry/occlusion.h"
#include "measure/iou.h"

namespace herdmask::cvat {
namespace {

Json attributes_of(const Mark& mark, const Job& job, std::optional<bool> is_mutable = {}) {
  Json attributes = Json::array();
  for (const Json& attribute : list_at(*mark.shape, "attributes")) {
    const auto spec = job.attributes.find(integer_at(attribute, "spec_id"));
    if (spec == job.attributes.end() || (is_mutable && spec->second.is_mutable != *is_mutable)) {
      continue;
    }
    attributes.push_back(attribute);
  }
  return attributes;
}

/// CVAT stores a bad shape without a word, and then cannot open or export the job.
void check_shape(const Json& shape, const Job& job) {
  const std::vector<double> points = numbers_at(shape, "points");
  const std::string type = text_at(shape, "type");
  const bool whole = type == "mask" ? !from_cvat_rle(points, job.size).empty()
                     : type == "rectangle"
                         ? points.size() == 4 && points[0] <= points[2] && points[1] <= points[3]
                         : points.size() >= 6 && points.size() % 2 == 0;
  const int frame = to_frame(number_at(shape, "frame"));
  if (!whole || !job.has(frame)) {
    throw Error("Nothing was written, as the {} for frame {} came out invalid", type, frame);
  }
}

class TrackDrawing final : public Drawing {
 public:
  TrackDrawing(const Subject& subject, const Job& job, Ledger& ledger)
      : subject_(subject), job_(job), ledger_(ledger) {
    if (!subject.track) {
      boxes_ = job.labels.at(subject.label).type == "rectangle";
      return;
    }
    for (const Json& shape : list_at(*subject.track, "shapes")) {
      boxes_ = text_at(shape, "type") == "rectangle";
      before_.insert(ledger.fingerprint(shape));
      if (!ledger.made(shape)) shapes_[to_frame(number_at(shape, "frame"))] = shape;
    }
  }

  void add(int frame, const Mask& mask) override {
    const bool occluded = judge_.occluded(mask);
    const Mark& mark = subject_.mark_for(frame);
    if (const auto theirs = shapes_.find(frame); theirs != shapes_.end()) {
      picker_.cut();
      shown_.reset();
      if (!flag_at(theirs->second, "outside")) shown_ = prompt_of(theirs->second, job_.size);
    } else if (subject_.marks.contains(frame)) {
      hide(frame, mask.empty() ? mark.prompt : Prompt{.mask = mask});
    } else if (mask.empty() || (mark.says_outside() && frame > subject_.marks.begin()->first)) {
      if (shown_) hide(frame, *shown_);
    } else {
      boxes_ ? picker_.add_box(frame, mask.box()) : picker_.add_polygon(frame, mask);
      if (occluded != std::exchange(was_occluded_, occluded)) picker_.keep_last();
      if (occluded) occluded_frames_.insert(frame);
      shown_ = {.mask = mask};
    }
  }

  void finish(Changes& changes) override {
    picker_.cut();
    for (const auto& [frame, outline] : picker_.keyframes()) put(frame, outline, false);
    Json track = subject_.track ? *subject_.track : new_track();
    track["shapes"] = Json::array();
    std::multiset<std::uint64_t> after;
    for (const Json& shape : shapes_ | std::views::values) {
      track["shapes"].push_back(shape);
      after.insert(ledger_.fingerprint(shape));
    }
    const auto is_outside = [](const Json& shape) { return flag_at(shape, "outside"); };
    if (after == before_ || (!subject_.track && std::ranges::all_of(track["shapes"], is_outside))) {
      return;
    }
    track["frame"] = shapes_.begin()->first;
    (subject_.track ? changes.updated_tracks : changes.new_tracks).push_back(std::move(track));
  }

 private:
  [[nodiscard]] Json new_track() const {
    return {{"label_id", subject_.label},
            {"group", subject_.group},
            {"source", "auto"},
            {"attributes", attributes_of(subject_.marks.begin()->second, job_, false)}};
  }

  /// A keyframe that is outside still needs valid points.
  void hide(int frame, const Prompt& place) {
    picker_.cut();
    const cv::Rect2f box = place.box ? *place.box : cv::Rect2f(place.mask->box());
    const bool has_pixels = place.mask && !place.mask->empty();
    put(frame,
        boxes_       ? Ring{box.tl(), box.br()}
        : has_pixels ? to_single_ring(*place.mask)
                     : turned_box(box, {}, 0),
        true);
    shown_.reset();
  }

  void put(int frame, const Ring& outline, bool outside) {
    std::vector<double> points;
    for (const auto& [x, y] : outline) points.insert(points.end(), {rounded(x), rounded(y)});
    const Mark& mark = subject_.mark_for(frame);
    const Json& shape = shapes_[frame] = {{"type", boxes_ ? "rectangle" : "polygon"},
                                          {"frame", frame},
                                          {"points", points},
                                          {"outside", outside},
                                          {"occluded", occluded_frames_.contains(frame)},
                                          {"z_order", mark.shape->value("z_order", 0)},
                                          {"attributes", attributes_of(mark, job_, true)}};
    check_shape(shape, job_);
    ledger_.note_made(shape);
  }

  const Subject& subject_;
  const Job& job_;
  Ledger& ledger_;
  bool boxes_ = false;
  std::multiset<std::uint64_t> before_;
  std::map<int, Json> shapes_;  ///< The person's keyframes, and ours as they are made.
  KeyframePicker picker_;
  OcclusionJudge judge_;
  bool was_occluded_ = false;
  std::set<int> occluded_frames_;
  std::optional<Prompt> shown_;  ///< Where the track was on the frame before, if it was visible.
};

class MaskDrawing final : public Drawing {
 public:
  MaskDrawing(const Subject& subject, Id group, const Json& annotations, const Job& job,
              Ledger& ledger)
      : subject_(subject), group_(group), job_(job), ledger_(ledger) {
    for (const Json* mask : subject.our_masks) before_.emplace(ledger.fingerprint(*mask), mask);
    for (const Json& shape : list_at(annotations, "shapes")) {
      if (text_at(shape, "source") == "auto" && text_at(shape, "type") == "mask" &&
          integer_at(shape, "label_id") == subject.label && !ledger.made(shape)) {
        others_.emplace(to_frame(number_at(shape, "frame")), &shape);
      }
    }
  }

  void add(int frame, const Mask& mask) override {
    const bool occluded = judge_.occluded(mask);
    if (mask.empty() || subject_.marks.contains(frame) || masked_by_another_model(frame, mask)) {
      return;
    }
    const Mark& mark = subject_.mark_for(frame);
    Json shape = {{"type", "mask"},
                  {"frame", frame},
                  {"points", to_cvat_rle(mask)},
                  {"label_id", subject_.label},
                  {"group", group_},
                  {"source", "auto"},
                  {"occluded", occluded},
                  {"z_order", mark.shape->value("z_order", 0)},
                  {"attributes", attributes_of(mark, job_)}};
    check_shape(shape, job_);
    if (const auto same = before_.find(ledger_.fingerprint(shape)); same != before_.end()) {
      before_.erase(same);
    } else {
      made_.push_back(std::move(shape));
    }
  }

  void finish(Changes& changes) override {
    for (const Mark& mark : subject_.marks | std::views::values) {
      ledger_.mask_groups[integer_at(*mark.shape, "id")] = group_;
    }
    for (const Json* mask : before_ | std::views::values) changes.stale_masks.push_back(*mask);
    for (Json& shape : made_) {
      ledger_.note_made(shape);
      changes.new_masks.push_back(std::move(shape));
    }
  }

 private:
  [[nodiscard]] bool masked_by_another_model(int frame, const Mask& mask) const {
    const auto [first, last] = others_.equal_range(frame);
    return std::any_of(first, last, [&](const auto& other) {
      return iou(mask, *prompt_of(*other.second, job_.size).mask) > 0.5;
    });
  }

  const Subject& subject_;
  Id group_;
  const Job& job_;
  Ledger& ledger_;
  std::multimap<std::uint64_t, const Json*> before_;
  std::multimap<int, const Json*> others_;
  std::vector<Json> made_;
  OcclusionJudge judge_;
};

}  // namespace

std::unique_ptr<Drawing> track_drawing(const Subject& subject, const Job& job, Ledger& ledger) {
  return std::make_unique<TrackDrawing>(subject, job, ledger);
}

std::unique_ptr<Drawing> mask_drawing(const Subject& subject, Id group, const Json& annotations,
                                      const Job& job, Ledger& ledger) {
  return std::make_unique<MaskDrawing>(subject, group, annotations, job, ledger);
}

}  // namespace herdmask::cvat
