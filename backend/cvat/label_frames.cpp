#include "cvat/label_frames.h"

#include <algorithm>

#include "formats/shapes.h"

namespace herdmask::cvat {
namespace {

struct Frame {
  std::vector<Json> shapes;
  bool by_a_person = false;
  bool tracked = false;
};

int frame_of(const Json& shape) { return to_frame(number_at(shape, "frame")); }

bool marks_an_animal(const Json& shape) {
  const std::string type = text_at(shape, "type");
  return type == "polygon" || type == "mask" || type == "rectangle";
}

bool is_ours(const Json& shape, const Ledger& ledger) {
  const auto ours = ledger.labelled.find(frame_of(shape));
  return ours != ledger.labelled.end() && std::ranges::any_of(ours->second, [&](const auto& one) {
           return one.contains(ledger.fingerprint(shape));
         });
}

/// A keyframe holds until the next, and the last until the job's end.
void add_track(const Json& track, const Job& job, const Ledger& ledger,
               std::map<int, Frame>& frames) {
  std::map<int, const Json*> keyframes;
  for (const Json& shape : list_at(track, "shapes")) keyframes[frame_of(shape)] = &shape;
  for (auto entry = keyframes.begin(); entry != keyframes.end();) {
    const auto [start, shape] = *entry++;
    if (flag_at(*shape, "outside") || !marks_an_animal(*shape)) continue;
    const int end = entry == keyframes.end() ? job.last + 1 : std::min(entry->first, job.last + 1);
    for (int frame = std::max(start, job.first); frame < end; ++frame) frames[frame].tracked = true;
    if (text_at(track, "source") == "auto" || ledger.made(*shape)) continue;
    frames[start].by_a_person = true;
    frames[start].shapes.emplace_back(*shape)["label_id"] = member(track, "label_id");
  }
}

}  // namespace

std::multiset<std::uint64_t> fingerprints(const std::vector<Json>& shapes, const Ledger& ledger) {
  std::multiset<std::uint64_t> prints;
  for (const Json& shape : shapes) prints.insert(ledger.fingerprint(shape));
  return prints;
}

SortedFrames::SortedFrames(const Json& annotations, const Job& job, const Ledger& ledger,
                           const std::set<Id>& labels) {
  std::map<int, Frame> frames;
  for (const Json& track : list_at(annotations, "tracks")) {
    if (labels.contains(integer_at(track, "label_id"))) add_track(track, job, ledger, frames);
  }
  for (const Json& shape : list_at(annotations, "shapes")) {
    const bool counts = labels.contains(integer_at(shape, "label_id")) || is_ours(shape, ledger);
    if (!counts || !marks_an_animal(shape)) continue;
    Frame& frame = frames[frame_of(shape)];
    frame.shapes.push_back(shape);
    frame.by_a_person |= text_at(shape, "source") != "auto";
  }

  for (int number = job.first; number <= job.last; ++number) {
    if (!job.has(number)) continue;
    Frame& frame = frames[number];
    bool untouched = frame.shapes.empty();
    bool weeded = false;
    if (const auto ours = ledger.labelled.find(number); ours != ledger.labelled.end()) {
      const auto now = fingerprints(frame.shapes, ledger);
      for (const auto& written : ours->second) {
        untouched |= now == written;
        weeded |= std::ranges::includes(written, now);
      }
    }
    if (frame.by_a_person || (weeded && !untouched)) {
      finished[number] = std::move(frame.shapes);
    } else if (untouched && !frame.tracked) {
      open[number] = std::move(frame.shapes);
    }
  }
}

}  // namespace herdmask::cvat
