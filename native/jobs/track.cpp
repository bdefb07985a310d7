#include "jobs/track.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include <spdlog/spdlog.h>

#include "common/error.h"
#include "jobs/track_newcomers.h"
#include "jobs/track_pass.h"

namespace herdmask {
namespace {

std::vector<int> frames_in_range(const FrameSource& frames, const Seeds& seeds,
                                 const FrameRange& range) {
  std::set<int> seeded;
  for (const Seed& seed : seeds) seeded.insert(seed.frame);
  std::vector<int> numbers;
  for (int index = range.first; index < frames.count() && range.spans(index); ++index) {
    const bool on_step = (index - range.first) % range.step == 0;
    if (seeded.contains(index) || (on_step && !frames.left_out(index))) numbers.push_back(index);
  }
  return numbers;
}

Labels labels_where(const Labels& labels, const auto& wanted) {
  Labels some;
  for (const auto& [frame, animals] : labels) {
    for (const Animal& animal : animals) {
      if (wanted(frame, animal.id)) some[frame].push_back(animal);
    }
  }
  return some;
}

/// Points to an animal that has just gone or come back, or else to the weakest outline. `present`
/// holds the ids present on the frame before, and is brought up to date.
FrameToCheck rate(const TrackedFrame& frame, std::set<int>& present) {
  if (frame.animals.empty()) return {frame.index};
  const auto weakest = std::ranges::min_element(frame.animals, {}, [&](const Animal& animal) {
    const bool gone = animal.mask.empty();
    return std::tuple(gone != present.contains(animal.id), gone, animal.score);
  });
  present.clear();
  for (const Animal& animal : frame.animals) {
    if (!animal.mask.empty()) present.insert(animal.id);
  }
  return {frame.index, frame.doubt, weakest->id};
}

}  // namespace

struct TrackJob::State {
  FrameSource& frames;
  Seeds seeds;
  Tracking tracking;
  TrackOptions options;
  Newcomers newcomers;

  std::vector<int> numbers = frames_in_range(frames, seeds, options.range);
  std::optional<StateFolder> folder;
  Labels labels;
  /// By id. From this frame on an animal is the forward pass's, and before it the backward pass's.
  std::map<int, int> first_seen;
  std::optional<TrackPass::Context> context;
  std::optional<TrackPass> forward;
  std::optional<TrackPass> backward;
  ReadAhead reader{frames};  // Its thread reads the passes' plans, so it must stop before they go.

  std::size_t place = 0;
  bool last_was_damaged = false;
  TrackSummary summary;
  std::vector<FrameToCheck> rated;
  std::set<int> present;
  float best_merit = 0;

  void start() {
    labels = outline_seeds(frames, seeds, tracking, options.progress);
    first_seen = first_sightings(labels);
    int earliest = numbers.front();
    int latest = earliest;
    if (!first_seen.empty()) {
      earliest = std::ranges::min(first_seen | std::views::values);
      latest = std::ranges::max(first_seen | std::views::values);
    }
    const bool goes_back = latest > numbers.front();

    // Frames come out in ascending order, so those tracked backwards wait on disk.
    const ContentKey key = folder ? frames.key().then(tracking.version) : ContentKey();
    if (!folder && goes_back) folder.emplace(std::filesystem::path(), track_state_format);
    context.emplace(tracking, reader, frames.size(), folder ? &*folder : nullptr, key,
                    [this] { report(true); });

    const auto ahead = [&](int frame, int id) { return frame >= first_seen.at(id); };
    forward.emplace(TrackPass::Plan{.name = "forward",
                                    .frames = {std::ranges::find(numbers, earliest), numbers.end()},
                                    .labels = labels_where(labels, ahead),
                                    .find_new = [this](int) { return options.find_new; }},
                    *context);
    if (!goes_back) return;
    const auto behind = [&](int frame, int id) {
      return frame <= first_seen.at(id) && first_seen.at(id) > numbers.front();
    };
    backward.emplace(
        TrackPass::Plan{
            .name = "backward",
            .frames = {std::find(numbers.rbegin(), numbers.rend(), latest), numbers.rend()},
            .labels = labels_where(labels, behind),
            .taken = [this](int index) { return taken_going_back(index); },
            // The passes meet on one frame, on which their newcomers are matched up.
            .find_new =
                [this, earliest](int index) {
                  return options.find_new && earliest > numbers.front() && index <= earliest;
                }},
        *context);
  }

  std::vector<Mask> taken_going_back(int index) {
    std::vector<Mask> taken;
    if (index < forward->frames().front()) return taken;
    const TrackedFrame frame = forward->result(index).value_or(TrackedFrame());
    for (const Animal& animal : frame.animals) {
      if (is_found(animal)) continue;  // It may be a seeded animal, before its first label.
      const int seen = first_seen.at(animal.id);
      const bool also_goes_back = seen == index && seen > numbers.front();
      if (!also_goes_back && !animal.mask.empty()) taken.push_back(animal.mask);
    }
    return taken;
  }

  [[nodiscard]] int computed() const {
    return (forward ? forward->computed() : 0) + (backward ? backward->computed() : 0);
  }

  void report(bool computing) {
    if (!options.progress) return;
    try {
      if (computing) {
        options.progress("Tracking", forward->done() + (backward ? backward->done() : 0),
                         forward->length() + (backward ? backward->length() : 0));
      } else {
        options.progress("Reusing saved frames", static_cast<int>(place), std::ssize(numbers));
      }
    } catch (...) {  // Asked to stop. That is between frames, so all can be saved.
      forward->close_segment();
      if (backward) backward->close_segment();
      throw;
    }
  }

  /// Both passes' animals on one frame, or nothing if it is damaged.
  std::optional<TrackedFrame> merged(int index) {
    TrackedFrame frame{.index = index};
    std::vector<Animal> found;
    const bool ahead = index >= forward->frames().front();
    const auto add = [&](TrackPass& pass, bool forwards) {
      const std::optional<TrackedFrame> part = pass.result(index);
      if (!part) return false;
      frame.doubt = std::max(frame.doubt, part->doubt);
      for (const Animal& animal : part->animals) {
        if (is_found(animal)) {
          if (forwards == ahead) found.push_back(animal);
        } else if ((index >= first_seen.at(animal.id)) == forwards) {
          frame.animals.push_back(animal);
        }
      }
      return true;
    };
    if (backward && index < backward->frames().front() && !add(*backward, false)) return {};
    if (ahead && !add(*forward, true)) return {};
    if (!ahead && !found.empty() && !newcomers.are_matched()) {
      const int meeting = forward->frames().front();
      newcomers.match(forward->result(meeting).value(), backward->result(meeting).value());
    }
    newcomers.add(std::move(found), ahead, frame.animals);
    return frame;
  }

  /// Puts what a person gave in place of whatever else the frame has for those animals.
  void keep_labels(TrackedFrame& frame) const {
    if (const auto found = labels.find(frame.index); found != labels.end()) {
      for (Animal label : found->second) {
        if (label.mask.empty()) label.origin = Origin::absent;
        std::erase_if(frame.animals, [&](const Animal& other) { return other.id == label.id; });
        frame.animals.push_back(std::move(label));
      }
      if (found->second.size() == first_seen.size()) frame.doubt = 0;
    }
    std::ranges::sort(frame.animals, {}, &Animal::id);
  }

  void review(const TrackedFrame& frame) {
    rated.push_back(rate(frame, present));
    if (const float merit = merit_as_seed(frame.animals); merit > best_merit) {
      best_merit = merit;
      summary.best_to_label = frame.index;
    }
  }

  void note_damage(int index, bool damaged) {
    if (damaged && !last_was_damaged) summary.damaged.push_back({.first = index});
    if (damaged) summary.damaged.back().last = index;
    if ((last_was_damaged && !damaged) || (damaged && index == numbers.back())) {
      const auto [first, last] = summary.damaged.back();
      spdlog::warn("Frames {} to {} are damaged, and were skipped", first, last);
    }
    last_was_damaged = damaged;
  }
};

void check_tracking(FrameSource& frames, const Seeds& seeds, const FrameRange& range,
                    bool find_new) {
  usable_seeds(frames, seeds, range, find_new);
}

TrackJob::TrackJob(FrameSource& frames, Seeds seeds, Tracking tracking, TrackOptions options) {
  const auto given = std::ranges::count(seeds, false, &Seed::says_absent);
  Newcomers newcomers(seeds);
  seeds = usable_seeds(frames, std::move(seeds), options.range, options.find_new);
  if (frames_in_range(frames, seeds, options.range).empty())
    throw InputError("Every frame of the range is left out, so there is nothing to track");
  if (const auto unused = given - std::ranges::count(seeds, false, &Seed::says_absent)) {
    spdlog::warn("Seeds outside the frames to be tracked are not used: {} of {}", unused, given);
  }
  state_ = std::make_unique<State>(frames, std::move(seeds), std::move(tracking),
                                   std::move(options), std::move(newcomers));
  if (!state_->options.state_folder.empty()) {
    state_->folder.emplace(state_->options.state_folder, track_state_format);
  }
}

TrackJob::~TrackJob() = default;

const std::vector<int>& TrackJob::frame_numbers() const { return state_->numbers; }

std::optional<TrackedFrame> TrackJob::next() {
  State& job = *state_;
  if (!job.forward) job.start();
  while (job.place < job.numbers.size()) {
    const int index = job.numbers[job.place];
    std::optional<TrackedFrame> frame = job.merged(index);
    ++job.place;
    job.report(job.computed() > 0);
    job.note_damage(index, !frame);
    if (!frame && !job.labels.contains(index)) continue;
    if (!frame) frame = {.index = index};
    job.keep_labels(*frame);
    ++job.summary.frames;
    job.review(*frame);
    return frame;
  }
  return std::nullopt;
}

TrackSummary TrackJob::summary() const {
  TrackSummary summary = state_->summary;
  summary.computed = state_->computed();
  summary.newcomers = state_->newcomers.count();
  summary.to_check = most_worth_checking(state_->rated);
  return summary;
}

}  // namespace herdmask
