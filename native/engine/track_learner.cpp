#include "engine/track_learner.h"

#include <algorithm>
#include <iterator>

#include <spdlog/spdlog.h>

#include "common/error.h"

namespace herdmask {
namespace {

struct Recipe {
  Lesson::Views labelled;
  Lesson::Views pseudo;
  int tuning_steps;
  int retraining_steps;
  /// Each retraining is at this many times the count of frames of the one before.
  int slowing;
};

/// Beside SAM the head only has to point at animals. Alone, it draws their outlines.
constexpr Recipe beside_sam{{.augmented = 3}, {}, 24, 16, 4};
constexpr Recipe alone{{.close = true, .augmented = 12},
                       {.far = false, .close = true, .augmented = 1, .strong = true},
                       100,
                       40,
                       2};

constexpr int first_retraining = 16;
constexpr int most_frames_between_retrainings = 1024;
constexpr std::size_t most_labelled = 3;
constexpr std::size_t most_pseudo_labelled = 5;

}  // namespace

TrackLearner::TrackLearner(std::shared_ptr<const Model> model, const PropagatorOptions& options,
                           Schooling& schooling)
    : model_(std::move(model)),
      learning_(options.learning),
      head_alone_(options.head_alone),
      schooling_(schooling) {
  if (!options.finder.empty()) untaught_ = parsed(options.finder, options.finder_origin);
  if (!schooling.head.empty()) taught_ = parsed(schooling.head, "The tracking checkpoint's head");
}

OneShot TrackLearner::parsed(const std::string& bytes, const std::string& origin) const {
  const FileKind kind = model_->xception_fcn() == nullptr ? fcn::finder_file : fcn::xception_file;
  return {model_, NetworkFile::parse(bytes, origin, kind)};
}

const OneShot& TrackLearner::untaught() {
  return untaught_ ? *untaught_ : untaught_.emplace(model_);
}

void TrackLearner::train(const std::function<OneShot()>& training) {
  try {
    taught_ = training();
  } catch (const Error& error) {
    // A resumed job would fail at the same frame again, and so could never finish.
    spdlog::warn("Tracking goes on with the head as it was. {}", error.what());
    return;
  }
  schooling_.head = taught_->file().serialize(fcn::Config::of(taught_->file()).kind());
}

void TrackLearner::add_labelled(Lesson lesson) {
  std::deque<Lesson>& labelled = schooling_.labelled;
  labelled.push_back(std::move(lesson));
  if (labelled.size() > most_labelled) labelled.erase(labelled.begin() + 1);
  labelled_samples_.clear();
  schooling_.labels_are_new = true;
  schooling_.pseudo.clear();  // A later label says that the frames before it went wrong.
}

bool TrackLearner::wants_pseudo_labels(int frames) const {
  return learning_ == Learning::pseudo_labels && frames >= schooling_.next_lesson;
}

void TrackLearner::add_pseudo_labelled(Lesson lesson, int frames) {
  schooling_.pseudo.push_back(std::move(lesson));
  if (schooling_.pseudo.size() > most_pseudo_labelled) schooling_.pseudo.pop_front();
  // Those that are kept then spread over most of the time since the last retraining.
  schooling_.next_lesson = frames + std::clamp(frames / 6, 3, most_frames_between_retrainings / 6);
}

const std::vector<Sample>& TrackLearner::labelled_samples() {
  if (!labelled_samples_.empty()) return labelled_samples_;
  Lesson::Views views = (head_alone_ ? alone : beside_sam).labelled;
  views.augmented /= std::ssize(schooling_.labelled);
  for (int number = 0; const Lesson& lesson : schooling_.labelled) {
    std::ranges::move(lesson.samples(untaught(), views, learn::Random(0, number++)),
                      std::back_inserter(labelled_samples_));
  }
  return labelled_samples_;
}

const OneShot& TrackLearner::head(int frames) {
  const Recipe& recipe = head_alone_ ? alone : beside_sam;
  const auto latest = [&]() -> const OneShot& { return taught_ ? *taught_ : untaught(); };
  if (std::exchange(schooling_.labels_are_new, false) && !labelled_samples().empty()) {
    spdlog::debug("After {} frames, fine-tuning the head", frames);
    train([&] { return latest().tuned(labelled_samples(), {.steps = recipe.tuning_steps}); });
  }

  int& next = schooling_.next_retraining;
  if (frames < std::max(next, first_retraining) || schooling_.pseudo.empty()) return latest();
  for (next = std::max(next, first_retraining); next <= frames;)
    next += std::min(next * (recipe.slowing - 1), most_frames_between_retrainings);
  std::vector<Sample> pseudo;
  for (int number = 0; const Lesson& lesson : std::exchange(schooling_.pseudo, {})) {
    std::ranges::move(lesson.samples(latest(), recipe.pseudo, learn::Random(frames, number++)),
                      std::back_inserter(pseudo));
  }
  if (!pseudo.empty() && !labelled_samples().empty()) {
    spdlog::debug("After {} frames, retraining the head on {} views", frames, pseudo.size());
    train([&] {
      return latest().retrained(labelled_samples(), pseudo,
                                {recipe.retraining_steps, static_cast<std::uint64_t>(frames)});
    });
  }
  return latest();
}

}  // namespace herdmask
