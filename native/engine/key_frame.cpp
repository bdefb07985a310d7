#include "engine/key_frame.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "common/interlude.h"
#include "engine/head_sighting.h"
#include "kernels/parallel.h"

namespace herdmask {
namespace {

/// Shapes that share this much of the smaller one are one animal.
constexpr float same_animal = 0.6F;
/// Below this share, a sighting has nothing to do with where the animal was.
constexpr float least_continuity = 0.1F;
constexpr float score_to_remember = 0.5F;
constexpr float score_to_resume = 0.5F;
constexpr float score_of_a_rival = 0.7F;

/// An animal to a thread if there are enough to go round, and else each on all threads in turn.
template <class Task>
void for_each_animal(const Networks& networks, std::int64_t count, const Task& task) {
  const int threads = networks.runtime.threads;
  const bool shared =
      networks.runtime.device.is_cpu() && (count % threads == 0 || count > 3 * threads);
  const std::int64_t batch = !shared ? 1 : Interlude::is_wanted() ? 3 * threads : count;
  for (std::int64_t first = 0; first < count; first += batch) {
    Interlude::offer();
    for_each_task(std::min(batch, count - first), [&](std::int64_t index) { task(first + index); });
  }
}

/// Whether the shape runs into a side of `window` that is not the frame's.
bool cut_off(const Shape& shape, cv::Rect2f window, cv::Size frame_size) {
  const cv::Rect2f frame(cv::Point2f(), frame_size);
  const cv::Rect2f beyond = grown(shape.box, 0.01F * side_of(window) + 1) & frame;
  return !shape.empty() && (beyond & grown(window, 0.5F)).area() < 0.9999F * beyond.area();
}

struct Findings {
  std::optional<Encoding> encoding;
  std::map<int, Find> finds;
};

/// Encodes the part of the frame that holds all `places`, and looks in each for its animal unless
/// that is labelled. Tries once more with more room for those that turn out to need it.
Findings look(const Networks& networks, const Tracks& tracks, const FrameToTrack& frame,
              std::map<int, Whereabouts> places, const Shapes& expected) {
  Findings found;
  std::vector<int> wanted;
  for (const auto& [id, place] : places) {
    if (!std::ranges::contains(frame.labelled, id, &Animal::id)) wanted.push_back(id);
  }
  for (int attempt = 0; attempt < 2 && !places.empty(); ++attempt) {
    const auto values = std::views::values(places);
    const std::vector<Whereabouts> all(values.begin(), values.end());
    const View view = View::round(all, frame.image.size());
    if (!found.encoding || (view.area & found.encoding->view) != view.area) {
      found.encoding.emplace(networks, frame.image, view.area, view.input_size);
    }
    std::vector<Find> finds(wanted.size());
    for_each_animal(networks, std::ssize(wanted), [&](std::int64_t index) {
      const int id = wanted[index];
      const sam2::Region region = found.encoding->region_round(places.at(id).surroundings(), 0);
      finds[index] = find_animal(networks, *found.encoding, region, tracks.at(id),
                                 shape_or_none(expected, id));
    });
    std::vector<int> again;
    for (std::size_t index = 0; const int id : wanted) {
      const auto& [sighting, shape] = found.finds[id] = finds[index++];
      if (!cut_off(shape, sighting.map.area, frame.image.size())) continue;
      places[id].box |= grown(shape.box, 0.1F * side_of(shape.box));
      again.push_back(id);
    }
    if (again.empty()) break;
    wanted = again;
  }
  return found;
}

float continuity_of(int id, const Shape& shape, const KeyFrame::Hints& hints) {
  float best = 0;
  for (const Shapes* shapes : {&hints.expected, hints.before}) {
    if (shapes != nullptr && shapes->contains(id))
      best = std::max(best, iou(shape, shapes->at(id)));
  }
  return best;
}

}  // namespace

KeyFrame::KeyFrame(const Eyes& eyes, const Tracks& tracks, const FrameToTrack& frame,
                   const Hints& hints)
    : networks_(eyes.networks), frame_(frame) {
  std::map<int, Whereabouts> places = plan(tracks, hints);
  if (networks_ == nullptr) {
    look_with_head(eyes, places, hints);
  } else {
    if (hints.search) search_whole_frame(tracks, hints, places);
    Findings found = look(*networks_, tracks, frame, places, hints.expected);
    encoding_ = std::move(found.encoding);
    finds_ = std::move(found.finds);
  }
  for (const auto& [id, find] : finds_) {
    if (!find.shape.empty() && is_same_animal(id, find.shape, hints)) shapes_[id] = find.shape;
  }
  release_emerging();
  separate(hints);

  std::vector<float> continuities;
  for (const auto& [id, find] : finds_) {
    if (courses_[id].status != Course::Status::seen) continue;
    lost_any_ = lost_any_ || !shapes_.contains(id);
    const bool outgrown = courses_[id].outgrown_by(find.shape);
    continuities.push_back(outgrown ? 0 : continuity_of(id, shape_or_none(shapes_, id), hints));
  }
  std::ranges::sort(continuities);
  if (!continuities.empty()) continuity_ = lost_any_ ? 0 : continuities[continuities.size() / 8];
}

std::map<int, Whereabouts> KeyFrame::plan(const Tracks& tracks, const Hints& hints) {
  const cv::Size frame_size = frame_.image.size();
  std::map<int, Whereabouts> places;
  for (const auto& [id, track] : tracks) {
    Course& course = courses_[id] = track.course;
    course.advance(hints.frames_since);
    if (course.status == Course::Status::seen) {
      // Flow drops a piece that shows beyond a post, so keep the last place in sight as well.
      const cv::Rect2f expected = shape_or_none(hints.expected, id).box;
      const bool whole = course.area > 0.85F * course.full_area;
      places[id] = course.round(whole && !expected.empty() ? expected : expected | course.box);
    } else if (course.lost() && hints.expected.contains(id)) {
      places[id] = course.round(hints.expected.at(id).box);
    } else if (course.lost() && (hints.search || course.frames_unseen <= Course::brief_loss)) {
      places[id] = course.whereabouts(frame_size);
    }
  }
  for (const Animal& animal : frame_.labelled) {
    places.erase(animal.id);
    if (Shape shape(animal.mask); !shape.empty()) {
      places[animal.id] = {shape.box, side_of(shape.box)};
      shapes_[animal.id] = std::move(shape);
    } else if (!animal.mask.empty()) {
      // Too thin to show on the shape's cells, so its box stands in.
      places[animal.id] = {animal.mask.box(), side_of(animal.mask.box())};
      shapes_[animal.id] =
          Shape({cv::Mat1f(1, 1, Shape::sure), animal.mask.box()}, 1, Origin::labelled);
    } else if (hints.expected.contains(animal.id)) {
      courses_[animal.id].note_rival(hints.expected.at(animal.id));
    }
  }
  return places;
}

void KeyFrame::search_whole_frame(const Tracks& tracks, const Hints& hints,
                                  std::map<int, Whereabouts>& places) {
  const cv::Size frame_size = frame_.image.size();
  const View view = View::whole(frame_size);
  for (auto& [id, place] : places) {
    Course& course = courses_[id];
    if (!course.lost() || shapes_.contains(id)) continue;
    if (!whole_) whole_.emplace(*networks_, frame_.image, view.area, view.input_size);
    const Shape shape =
        find_animal(*networks_, *whole_, whole_->features.whole(), tracks.at(id), {}).shape;
    const bool has_a_track = std::ranges::any_of(hints.expected, [&](const auto& other) {
      return containment(shape, other.second) > same_animal;
    });
    if (shape.empty() || has_a_track) continue;
    if (course.can_resume_as(shape, frame_size)) {
      place.box = shape.box;  // The closer look decides.
    } else if (shape.score > score_of_a_rival) {
      course.note_rival(shape);
    }
  }
}

void KeyFrame::look_with_head(const Eyes& eyes, const std::map<int, Whereabouts>& places,
                              const Hints& hints) {
  const auto labelled = [&](int id) { return shapes_.contains(id); };
  if (std::ranges::all_of(places | std::views::keys, labelled)) return;
  Shapes expected = shapes_;
  expected.insert(hints.expected.begin(), hints.expected.end());
  if (hints.before != nullptr) expected.insert(hints.before->begin(), hints.before->end());
  const Shapes found = find_with_head(eyes.head(), frame_.image, places, expected);
  for (const int id : places | std::views::keys) {
    if (!labelled(id)) finds_[id].shape = shape_or_none(found, id);
  }
}

bool KeyFrame::is_same_animal(int id, const Shape& shape, const Hints& hints) {
  Course& course = courses_[id];
  const auto covers = [&](const Shape& other) { return containment(shape, other) > same_animal; };
  if (std::ranges::any_of(frame_.taken, [&](const Mask& mask) {
        return !(cv::Rect2f(mask.box()) & shape.box).empty() && covers(Shape(mask));
      })) {
    return false;
  }
  // Something that the last key frame showed, and not as this animal, is another animal.
  const bool was_there = hints.flow != nullptr && hints.flow->explains(shape);
  bool same = false;
  if (course.lost()) {
    if (shape.score < score_to_resume) return false;
    const bool bystander = was_there && shape.area > course.full_area / 2 &&
                           course.frames_unseen <= Course::brief_loss;
    same = !bystander && course.can_resume_as(shape, frame_.image.size());
  } else {
    // An animal can outrun the flow, but not come out of hiding all at once somewhere else.
    // Nor does one that is nearly out of the picture leap back into it.
    const bool leaving = hints.before != nullptr && hints.before->contains(id) &&
                         at_edge(hints.before->at(id), frame_.image.size());
    const bool outran =
        !was_there && shape.score >= score_to_resume &&
        (!course.mostly_hidden() || (!leaving && shape.area < course.full_area / 2));
    same = outran || continuity_of(id, shape, hints) >= least_continuity ||
           covers(shape_or_none(hints.expected, id));
  }
  const bool has_a_track = std::ranges::any_of(
      hints.expected, [&](const auto& other) { return other.first != id && covers(other.second); });
  if (!same && !has_a_track) course.note_rival(shape);
  return same;
}

void KeyFrame::release_emerging() {
  for (auto& [id, shape] : shapes_) {
    const Course& course = courses_[id];
    if (course.lost() || shape.origin == Origin::labelled) continue;
    for (const auto& [other_id, other] : shapes_) {
      if (!courses_[other_id].lost() || other.origin == Origin::labelled) continue;
      const bool swollen = shape.area > 1.2F * course.full_area;
      const bool whole_without = shape.area - overlap(shape, other) > 0.9F * course.full_area;
      if (swollen && whole_without && containment(shape, other) > same_animal)
        shape = without(shape, other);
    }
  }
}

void KeyFrame::separate(const Hints& hints) {
  // Of two tracks on one animal, the one that was there keeps it; if neither was, neither does.
  const auto claim = [&](int id, const Shape& shape) {
    return shape.origin == Origin::labelled ? 2
           : courses_[id].lost()            ? -1
                                            : continuity_of(id, shape, hints);
  };
  const Shapes claims = shapes_;
  for (const auto& [id, shape] : claims) {
    for (const auto& [other_id, other] : claims) {
      if (id == other_id || shape.origin == Origin::labelled || !shapes_.contains(id)) continue;
      const float shared = overlap(shape, other);
      const bool covers_other = shared > same_animal * other.area;
      const bool resumes_on_other = courses_[id].lost() && shared > same_animal * shape.area;
      if (!covers_other && !resumes_on_other) continue;
      if (shared <= same_animal * shape.area && !courses_[other_id].lost()) {
        shapes_[id] = without(shapes_[id], other);  // It has only spread over its neighbour.
      } else if (claim(id, shape) <= claim(other_id, other)) {
        shapes_.erase(id);
      }
    }
  }
  share_out(shapes_);
}

Shapes KeyFrame::outline(const Networks& networks, const Tracks& tracks, const FrameToTrack& frame,
                         const Shapes& expected) {
  std::map<int, Whereabouts> places;
  for (const auto& [id, shape] : expected) places[id] = tracks.at(id).course.round(shape.box);
  Shapes shapes;
  for (const auto& [id, find] : look(networks, tracks, frame, places, expected).finds) {
    if (containment(find.shape, expected.at(id)) >= least_continuity) shapes[id] = find.shape;
  }
  return shapes;
}

void KeyFrame::commit(Tracks& tracks) const {
  for (const auto& [id, course] : courses_) tracks[id].course = course;
  for (const Animal& animal : frame_.labelled) tracks.try_emplace(animal.id);
  std::vector<int> present;
  for (auto& [id, track] : tracks) {
    if (shapes_.contains(id)) {
      track.course.see(shapes_.at(id), frame_.image.size());
      present.push_back(id);
    } else {
      track.course.lose(frame_.image.size());
    }
  }
  if (networks_ == nullptr) return;
  for_each_animal(*networks_, std::ssize(present), [&](std::int64_t index) {
    const int id = present[index];
    const Shape& shape = shapes_.at(id);
    auto& [course, memory] = tracks.at(id);
    // The neighbours are remembered too, as what the animal is not.
    const sam2::Region region =
        encoding_->region_round(Whereabouts{shape.box, course.size}.surroundings(), 0);
    if (shape.origin == Origin::labelled) {
      memory.label(*networks_, *encoding_, region,
                   std::ranges::find(frame_.labelled, id, &Animal::id)->mask);
    } else if (shape.score >= score_to_remember && !course.outgrown_by(shape) &&
               !course.mostly_hidden()) {
      Sighting settled = finds_.at(id).sighting;
      settled.map = shape.map;
      memory.remember(*networks_, *encoding_, region, settled);
    }
  });
}

}  // namespace herdmask
