#include "engine/lookout.h"

#include <algorithm>
#include <ranges>

#include <spdlog/spdlog.h>

#include "common/limits.h"
#include "engine/finder.h"
#include "engine/small_networks.h"

namespace herdmask {
namespace {

constexpr int frames_between_surveys = 64;
/// Most losses are over sooner, and SAM's memory sees to those.
constexpr int frames_until_sought = 8;
/// A track on which the head sees less animal than this has likely drifted.
constexpr float least_support = 0.5F;
/// A newcomer with a lower score has to be seen twice.
constexpr float sure_newcomer = 0.75F;
/// As shares of a usual animal's size. At the edge, it waits until more of it is in.
constexpr float least_newcomer = 0.3F;
constexpr float least_newcomer_at_edge = 0.55F;
constexpr float sure_enough_to_teach = 0.8F;

PropagatorOptions suiting(const Model& model, PropagatorOptions options) {
  options.head_alone |= model.xception_fcn() != nullptr;
  return options;
}

/// A label on a found animal names it, so its own track is over.
void end_tracks_that_labels_took(Tracks& tracks, const Shapes& expected, const Shapes& shapes) {
  for (const auto& [id, before] : expected) {
    const auto took_it = [&](const Shape& shape) {
      return shape.origin == Origin::labelled && containment(shape, before) > 0.5F;
    };
    if (id < 0 && !shapes.contains(id) && std::ranges::any_of(shapes | std::views::values, took_it))
      tracks.at(id).course.status = Course::Status::ended;
  }
}

}  // namespace

std::vector<Mask> Lookout::Round::known() const {
  std::vector<Mask> masks = frame.taken;
  for (const auto& [id, shape] : shapes) masks.push_back(shape.map.mask(frame.image.size()));
  return masks;
}

Lookout::Lookout(std::shared_ptr<const Model> model, PropagatorOptions options,
                 TrackingState& state)
    : model_(std::move(model)),
      options_(suiting(*model_, std::move(options))),
      state_(state),
      learner_(model_, options_, state.schooling),
      eyes_{options_.head_alone ? nullptr : &model_->networks(),
            [this]() -> const OneShot& { return learner_.head(state_.frames); }} {}

void Lookout::enter() const {
  if (model_->xception_fcn() != nullptr) return model_->xception_fcn()->runtime.enter();
  model_->networks().enter();
}

Shapes Lookout::review(const FrameToTrack& frame, const KeyFrame& found,
                       const KeyFrame::Hints& hints) {
  Round round{frame, hints, found.shapes()};
  end_tracks_that_labels_took(state_.tracks, hints.expected, round.shapes);
  // A label is learned before the head looks, and a pseudo-label once the head has had its say.
  const bool labelled = !frame.labelled.empty();
  if (labelled) teach(round, found);
  if (survey_due(round)) {
    survey(round, found);
    if (!frame.find_new) end_tracks_that_left_in_company(round);
    resume_lost(round);
    if (frame.find_new) admit_newcomers(round);
  }
  if (!labelled) teach(round, found);
  state_.watch.finding = frame.find_new;
  return round.shapes;
}

bool Lookout::is_sought(const Course& course) const {
  return course.lost() && (options_.head_alone || course.frames_unseen >= frames_until_sought);
}

bool Lookout::survey_due(const Round& round) const {
  if (round.frame.find_new && (round.hints.search || !state_.watch.finding)) return true;
  if (options_.learning == Learning::off && !options_.head_alone) return false;
  const auto sought = [&](const Track& track) {
    return (round.hints.search && is_sought(track.course)) ||
           (!round.frame.find_new && round.saw_leaving(track));
  };
  if (std::ranges::any_of(state_.tracks | std::views::values, sought)) return true;
  // The head alone cannot disagree with itself.
  return !options_.head_alone && round.frame.labelled.empty() && !round.shapes.empty() &&
         state_.frames - state_.watch.last_survey >= frames_between_surveys;
}

void Lookout::survey(Round& round, const KeyFrame& found) {
  const Image& image = round.frame.image;
  const Schooling& schooling = state_.schooling;
  if (state_.frames - std::exchange(state_.watch.last_survey, state_.frames) > Course::brief_loss)
    state_.watch.strangers.clear();
  if (round.frame.find_new && schooling.labelled.empty() && !options_.head_alone) {
    // With no example the animals' size is unknown, and the finder tries more than one.
    const Finder finder = options_.finder.empty()
                              ? Finder(model_)
                              : Finder(model_, options_.finder, options_.finder_origin);
    Segmenter segmenter(model_);
    for (const auto& animal : finder.find(segmenter, LazyImage::of(image), round.known()).animals) {
      if (Shape shape = found_shape(animal.mask, animal.score); !shape.empty())
        round.strangers.push_back(std::move(shape));
    }
    return;
  }

  const Survey& survey = round.survey.emplace(
      eyes_, image, View::whole(image.size(), schooling.animal_size), found.whole());
  for (auto& [id, shape] : round.shapes) {
    if (shape.origin == Origin::labelled || schooling.head.empty() || options_.head_alone) continue;
    if (const float support = survey.support(shape); support < least_support)
      shape.score = std::min(shape.score, support);
  }
  round.strangers = survey.strangers(round.known(), [&](const Shape& rough) {
    return round.frame.find_new || options_.head_alone ||
           std::ranges::any_of(state_.tracks | std::views::values, [&](const Track& track) {
             return round.saw_leaving(track) ||
                    (is_sought(track.course) && track.course.can_resume_as(rough, image.size()));
           });
  });
}

void Lookout::end_tracks_that_left_in_company(const Round& round) {
  const auto tracks = state_.tracks | std::views::values;
  if (std::ranges::none_of(tracks, [&](const Track& track) { return round.saw_leaving(track); }))
    return;
  // Those that were there when the last one left count too, though they may be out of sight now.
  std::deque<cv::Rect2f>& company = state_.watch.strangers;
  for (const Shape& stranger : round.strangers) {
    const auto its_own_tail = [&](const Track& track) {
      return round.saw_leaving(track) &&
             2 * (stranger.box & track.course.box).area() > stranger.box.area();
    };
    if (side_of(stranger.box) >= least_newcomer * state_.schooling.animal_size &&
        std::ranges::none_of(tracks, its_own_tail))
      company.push_back(stranger.box);
  }
  // Whichever of them comes back in there, nothing says that it is this one. And an animal whose
  // track has ended is one more of them.
  for (std::size_t index = 0; index < company.size(); ++index) {
    for (Track& track : tracks) {
      Course& course = track.course;
      if (course.status != Course::Status::departed ||
          (grown(course.box, course.size) & company[index]).empty())
        continue;
      course.status = Course::Status::ended;
      company.push_back(course.box);
    }
  }
  while (company.size() > limits::animals_per_frame) company.pop_front();
}

void Lookout::resume_lost(Round& round) {
  const cv::Size frame_size = round.frame.image.size();
  std::vector<Shape>& strangers = round.strangers;
  for (auto& [id, track] : state_.tracks) {
    if (!is_sought(track.course) || std::ranges::contains(round.frame.labelled, id, &Animal::id))
      continue;
    std::vector<std::size_t> fitting;
    for (std::size_t index = 0; index < strangers.size(); ++index) {
      if (track.course.can_resume_as(strangers[index], frame_size)) {
        fitting.push_back(index);
      } else if (options_.head_alone) {
        track.course.note_rival(strangers[index]);  // There is no memory to notice it.
      }
    }
    if (fitting.size() != 1) continue;
    const Shape& stranger = strangers[fitting[0]];
    const auto could_be_it = [&](const Track& other) {
      return other.course.lost() && other.course.can_resume_as(stranger, frame_size);
    };
    if (std::ranges::count_if(state_.tracks | std::views::values, could_be_it) > 1) continue;

    // The head only says where. A closer look, under the usual rules, says whether.
    Tracks one{{id, track}};
    const FrameToTrack rest{.image = round.frame.image, .taken = round.known()};
    const KeyFrame closer(eyes_, one, rest,
                          {.expected = {{id, stranger}}, .flow = round.hints.flow});
    closer.commit(one);
    track = std::move(one.at(id));
    if (closer.shapes().empty()) continue;
    spdlog::debug("Frame {}: the head found animal {} again", round.frame.index, id);
    round.shapes[id] = closer.shapes().at(id);
    share_out(round.shapes);
    strangers.erase(strangers.begin() + fitting[0]);
  }
}

void Lookout::admit_newcomers(Round& round) {
  const cv::Size frame_size = round.frame.image.size();
  Watch& watch = state_.watch;
  const auto seen_before = std::exchange(watch.strangers, {});
  FrameToTrack arrivals{.image = round.frame.image};
  for (const Shape& stranger : round.strangers) {
    const bool entering = at_edge(stranger, frame_size);
    const bool again = std::ranges::any_of(seen_before, [&](cv::Rect2f box) {
      return grown(box, side_of(box) / 2).contains(centre_of(stranger.box));
    });
    // A lost animal gets a little longer to claim it, and so does one that may be partly hidden.
    const bool claimed =
        std::ranges::any_of(state_.tracks | std::views::values, [&](const Track& track) {
          const Course& course = track.course;
          if (course.lost())
            return (entering || !again) && course.can_resume_as(stranger, frame_size);
          return course.status == Course::Status::seen &&
                 course.area + stranger.area < 1.2F * course.full_area &&
                 course.round(course.box).surroundings().contains(centre_of(stranger.box));
        });
    const float least = entering ? least_newcomer_at_edge : least_newcomer;
    const Mask mask = stranger.map.mask(frame_size);
    if (claimed || mask.empty() || side_of(stranger.box) < least * state_.schooling.animal_size ||
        (watch.finding && !again && stranger.score < sure_newcomer) ||
        state_.tracks.size() + arrivals.labelled.size() >= limits::animals_per_frame) {
      watch.strangers.push_back(stranger.box);
      continue;
    }
    const int id = -++watch.newcomers;
    arrivals.labelled.push_back({id, mask});
    round.shapes[id] = stranger;
    // It may be a lost animal that came back some other way, so no later one can be taken for that.
    for (auto& [other, track] : state_.tracks) {
      if (track.course.lost()) track.course.note_rival(stranger);
    }
  }
  Tracks started;
  KeyFrame(eyes_, started, arrivals, {}).commit(started);
  state_.tracks.merge(started);
}

void Lookout::teach(const Round& round, const KeyFrame& found) {
  const FrameToTrack& frame = round.frame;
  const cv::Size frame_size = frame.image.size();
  Schooling& schooling = state_.schooling;
  // With no label to start from, the first sure frame stands in.
  const bool as_labelled = !frame.labelled.empty() || schooling.labelled.empty();
  if (options_.learning == Learning::off ||
      (!as_labelled && !learner_.wants_pseudo_labels(state_.frames)))
    return;

  Marks marks;
  std::vector<Whereabouts> places;
  for (const auto& [id, track] : state_.tracks) {
    const Course& course = track.course;
    const Shape shape = shape_or_none(round.shapes, id);
    if (course.lost() && course.frames_unseen <= Course::brief_loss)
      marks.doubtful.push_back(course.whereabouts(frame_size).surroundings());
    if (shape.empty()) continue;
    const bool sure = shape.score >= sure_enough_to_teach && !course.outgrown_by(shape) &&
                      !course.mostly_hidden();
    if (sure || shape.origin == Origin::labelled) {
      marks.animals.push_back(shape);
      places.push_back({shape.box, course.size});
    } else {
      marks.doubtful.push_back(course.round(shape.box).surroundings());
    }
  }
  if (marks.animals.empty()) return;
  for (const Mask& mask : frame.taken) marks.doubtful.emplace_back(mask.box());
  for (const Shape& stranger : round.strangers) marks.doubtful.push_back(stranger.box);
  const auto partly_outside = [&](const Shape& shape) { return at_edge(shape, frame_size); };
  if (schooling.animal_size == 0 || !std::ranges::all_of(marks.animals, partly_outside))
    schooling.animal_size = usual_size(places);

  const std::optional<Encoding>& encoding =
      round.survey ? round.survey->encoding() : found.encoding();
  const cv::Point2f focus = centre_of(places[state_.frames % places.size()].box);
  Lesson lesson = as_labelled ? Lesson::of(frame.image, {{}, frame_size}, marks)
                  : encoding ? Lesson::of(*encoding, focus, marks)
                             : Lesson::of(frame.image, View::round(places, frame_size).area, marks);
  // A head that draws the outlines has to keep off the neighbours, unless it is to find them.
  lesson.others_are_background = options_.head_alone && !frame.find_new;
  if (as_labelled) return learner_.add_labelled(std::move(lesson));
  learner_.add_pseudo_labelled(std::move(lesson), state_.frames);
}

}  // namespace herdmask
