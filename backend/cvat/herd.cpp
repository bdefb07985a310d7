#include "cvat/herd.h"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "common/error_context.h"
#include "formats/cvat_rle.h"
#include "formats/shapes.h"
#include "measure/iou.h"

namespace herdmask::cvat {
namespace {

int frame_of(const Json& shape) { return to_frame(number_at(shape, "frame")); }

bool is_one_of(const Json& shape, std::initializer_list<std::string_view> types) {
  return std::ranges::contains(types, text_at(shape, "type"));
}

/// Above 0 if the two are likely one animal. Neighbours' boxes overlap more than their masks do.
double likeness(const Prompt& a, const Prompt& b) {
  if (a.mask && b.mask) return a.mask->empty() ? 0 : iou(*a.mask, *b.mask) - 0.3;
  const auto box = [](const Prompt& p) { return p.box ? *p.box : cv::Rect2f(p.mask->box()); };
  const double shared = (box(a) & box(b)).area();
  return shared > 0 ? shared / (box(a).area() + box(b).area() - shared) - 0.5 : 0;
}

/// An animal behind a rail may be drawn as several shapes of one group.
void add_piece(Prompt& whole, const Prompt& piece, cv::Size size) {
  if (whole.mask && piece.mask) {
    const cv::Rect both = whole.mask->box() | piece.mask->box();
    if (both.empty()) return;
    whole.mask = Mask(size, whole.mask->crop(both) | piece.mask->crop(both), both.tl());
  } else if (piece.mask) {
    whole = piece;
  }
}

}  // namespace

Prompt prompt_of(const Json& shape, cv::Size size) {
  return with_context(fmt::format("A shape on frame {}", frame_of(shape)), [&]() -> Prompt {
    const std::vector<double> numbers = numbers_at(shape, "points");
    if (is_one_of(shape, {"mask"})) return {.mask = from_cvat_rle(numbers, size)};
    const Ring points = to_points(numbers);
    if (is_one_of(shape, {"polygon"})) return {.mask = fill(points, size)};
    const cv::Rect2f box = box_round(points);
    const double degrees = find_member(shape, "rotation") ? number_at(shape, "rotation") : 0;
    return {.box = box_round(turned_box(box, (box.tl() + box.br()) / 2, degrees))};
  });
}

Id group_of(const Json& object) {
  return find_member(object, "group") ? integer_at(object, "group") : 0;
}

bool Mark::says_outside() const { return !plain && flag_at(*shape, "outside"); }

const Mark& Subject::mark_for(int frame) const {
  const auto after = marks.upper_bound(frame);
  return (after == marks.begin() ? after : std::prev(after))->second;
}

Herd::Herd(const Json& annotations, const Job& job, const Ledger& ledger,
           const std::set<Id>& labels)
    : job_(job), ledger_(ledger) {
  for (const Id group : ledger.mask_groups | std::views::values) our_groups_.insert(group);
  const auto wanted = std::views::filter([&](const Json& object) {
    return labels.empty() || labels.contains(integer_at(object, "label_id"));
  });
  for (const Json& track : list_at(annotations, "tracks") | wanted) add_track(track);
  for (const Json& shape : list_at(annotations, "shapes") | wanted) add_shape(shape);
  claim_gaps();

  if (const auto taken = std::ranges::count_if(subjects_, &Subject::taken)) {
    spdlog::warn("Automatic tracks that this herdmask has no record of are left alone: {}", taken);
  }
}

void Herd::add_track(const Json& track) {
  const Json& shapes = list_at(track, "shapes");
  if (shapes.empty() || !is_one_of(shapes[0], {"polygon", "rectangle"})) return;
  Subject subject{
      .label = integer_at(track, "label_id"), .group = group_of(track), .track = &track};
  bool any_ours = false;
  for (const Json& shape : shapes) {
    if (ledger_.made(shape)) {
      any_ours = true;
    } else if (job_.has(frame_of(shape))) {
      subject.marks[frame_of(shape)] = {&shape, false, prompt_of(shape, job_.size)};
    }
  }
  subject.taken = !any_ours && text_at(track, "source") == "auto";
  if (subject.taken) subject.marks.clear();
  subjects_.push_back(std::move(subject));
}

void Herd::add_shape(const Json& shape) {
  if (!is_one_of(shape, {"polygon", "mask", "rectangle"})) return;
  const Id label = integer_at(shape, "label_id");
  Id group = group_of(shape);
  if (ledger_.made(shape)) return subject_for(label, group).our_masks.push_back(&shape);
  const bool by_another_model = text_at(shape, "source") == "auto" && !our_groups_.contains(group);
  if (by_another_model || !job_.has(frame_of(shape))) return;

  const Mark mark{&shape, true, prompt_of(shape, job_.size)};
  const auto recorded = ledger_.mask_groups.find(integer_at(shape, "id"));
  if (group == 0 && recorded != ledger_.mask_groups.end()) group = recorded->second;
  if (group == 0) return loose_[frame_of(shape)].push_back(mark);
  Mark& there = subject_for(label, group).marks[frame_of(shape)];
  if (there.plain) {
    add_piece(there.prompt, mark.prompt, job_.size);
  } else if (!there.shape || there.says_outside()) {
    there = mark;
  }
}

Subject& Herd::subject_for(Id label, Id group) {
  const auto found = std::ranges::find_if(subjects_, [&](const Subject& subject) {
    return subject.label == label && subject.group == group;
  });
  return found != subjects_.end() ? *found : subjects_.emplace_back(label, group);
}

/// A track that grew from a plain shape is outside on that shape's frame, in its outline.
void Herd::claim_gaps() {
  std::map<int, std::vector<Sighting>> gaps;
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (!subjects_[i].track) continue;
    for (const Json& shape : list_at(*subjects_[i].track, "shapes")) {
      if (!flag_at(shape, "outside") || !loose_.contains(frame_of(shape))) continue;
      gaps[frame_of(shape)].push_back({i, prompt_of(shape, job_.size)});
    }
  }
  for (const auto& [frame, sightings] : gaps) match(frame, sightings);
  std::erase_if(loose_, [](const auto& entry) { return entry.second.empty(); });
}

bool Herd::could_take(const Subject& subject, int frame, const Mark& mark) const {
  const auto there = subject.marks.find(frame);
  return subject.label == integer_at(*mark.shape, "label_id") &&
         (there == subject.marks.end() || there->second.says_outside());
}

void Herd::match(int frame, const std::vector<Sighting>& sightings) {
  std::vector<Mark>& marks = loose_.at(frame);
  std::multimap<double, std::pair<std::size_t, Mark*>, std::greater<>> pairs;
  for (Mark& mark : marks) {
    for (const auto& [subject, prompt] : sightings) {
      const double alike = likeness(mark.prompt, prompt);
      if (alike > 0) pairs.emplace(alike, std::pair(subject, &mark));
    }
  }
  for (const auto& [subject, mark] : pairs | std::views::values) {
    if (!mark->shape || !could_take(subjects_[subject], frame, *mark)) continue;
    subjects_[subject].marks[frame] = std::exchange(*mark, {});
  }
  std::erase_if(marks, [](const Mark& mark) { return !mark.shape; });
}

Seeds Herd::seeds() const {
  Seeds seeds;
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (subjects_[i].taken) continue;
    for (const auto& [frame, mark] : subjects_[i].marks) {
      const Seed seed{frame, static_cast<int>(i) + 1, mark.says_outside() ? Prompt() : mark.prompt};
      // A shape too thin to cover a pixel says nothing, and least of all that the animal is gone.
      if (mark.says_outside() || !seed.says_absent()) seeds.push_back(seed);
    }
  }
  return seeds;
}

std::optional<int> Herd::next_to_place() const {
  return loose_.empty() ? std::nullopt : std::optional(loose_.begin()->first);
}

bool Herd::needs_tracking_to_place() const {
  const auto& [frame, marks] = *loose_.begin();
  return std::ranges::any_of(seeds(), [&](const Seed& seed) {
    return !seed.says_absent() && std::ranges::any_of(marks, [&](const Mark& mark) {
      return could_take(subjects_[seed.id - 1], frame, mark);
    });
  });
}

void Herd::place(const std::vector<Animal>& tracked) {
  const auto& [frame, marks] = *loose_.begin();
  std::vector<Sighting> sightings;
  sightings.reserve(tracked.size());
  for (const Animal& animal : tracked) {
    sightings.emplace_back(animal.id - 1, Prompt{.mask = animal.mask});
  }
  match(frame, sightings);
  for (const Mark& mark : marks) {
    subjects_.push_back({.label = integer_at(*mark.shape, "label_id"), .marks = {{frame, mark}}});
  }
  loose_.erase(loose_.begin());
}

}  // namespace herdmask::cvat
