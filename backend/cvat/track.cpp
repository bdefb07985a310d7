#include "cvat/track.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include <spdlog/spdlog.h>

#include "common/error_context.h"
#include "cvat/changes.h"
#include "cvat/job_frames.h"

namespace herdmask::cvat {
namespace {

/// How often to start over if people save changes while we track.
constexpr int most_rounds = 4;

Id highest_group(const Json& annotations, const Ledger& ledger) {
  Id highest = 0;
  for (const char* kind : {"tags", "shapes", "tracks"}) {
    for (const Json& object : list_at(annotations, kind))
      highest = std::max(highest, group_of(object));
  }
  for (const Id group : ledger.mask_groups | std::views::values) highest = std::max(highest, group);
  return highest;
}

class Run {
 public:
  Run(const Api& api, const Job& job, Ledger& ledger, const TrackSettings& settings)
      : api_(api), job_(job), ledger_(ledger), settings_(settings) {
    for (const std::string& name : settings.labels) labels_.insert(job.label_named(name));
  }

  void operator()() {
    job_.check_right_to_write(api_);
    Json annotations = api_.get(job_.annotations_path());
    for (int round = 0; round < most_rounds; ++round) {
      const Changes changes = plan(annotations);
      // CVAT does not notice edits that cross, and an update replaces a track whole.
      Json latest = api_.get(job_.annotations_path());
      if (latest["shapes"] == annotations["shapes"] && latest["tracks"] == annotations["tracks"]) {
        return write(changes, annotations);
      }
      spdlog::info("Job {} was edited meanwhile, so the edits are tracked too", job_.id);
      annotations = std::move(latest);
    }
    throw Error("Job {} keeps being edited, so nothing was written. Run again later", job_.id);
  }

 private:
  std::unique_ptr<TrackJob> start(const Seeds& seeds) {
    if (std::ranges::all_of(seeds, &Seed::says_absent)) {
      throw InputError("Nobody has drawn a polygon, mask or box to track. Draw one, and save");
    }
    const TrackOptions options{.range = {job_.first, job_.last},
                               .state_folder = ledger_.folder() / "tracking",
                               .progress = settings_.progress};
    check_tracking(frames_, seeds, options.range);
    return std::make_unique<TrackJob>(frames_, seeds, settings_.tracking(), options);
  }

  /// Earlier frames come from saved work, so each call tracks only on from the call before.
  std::vector<Animal> animals_on(int index, const Seeds& seeds) {
    const auto tracking = start(seeds);
    std::optional<TrackedFrame> frame;
    do frame = tracking->next();
    while (frame && frame->index < index);
    return frame && frame->index == index ? frame->animals : std::vector<Animal>();
  }

  [[nodiscard]] bool gets_masks(const Subject& subject) const {
    if (subject.track) return false;
    const std::string& type = job_.labels.at(subject.label).type;
    return !subject.our_masks.empty() || type == "mask" || (settings_.masks && type == "any");
  }

  Changes plan(const Json& annotations) {
    Herd herd(annotations, job_, ledger_, labels_);
    while (const auto frame = herd.next_to_place()) {
      herd.place(herd.needs_tracking_to_place() ? animals_on(*frame, herd.seeds())
                                                : std::vector<Animal>());
    }
    const Seeds seeds = herd.seeds();
    std::map<int, std::unique_ptr<Drawing>> drawings;
    Id last_group = highest_group(annotations, ledger_);
    for (const Seed& seed : seeds) {
      if (seed.says_absent() || drawings.contains(seed.id)) continue;
      const Subject& subject = herd.subjects()[seed.id - 1];
      drawings[seed.id] = gets_masks(subject)
                              ? mask_drawing(subject, subject.group ? subject.group : ++last_group,
                                             annotations, job_, ledger_)
                              : track_drawing(subject, job_, ledger_);
    }

    const auto tracking = start(seeds);
    while (const auto frame = tracking->next()) {
      for (const Animal& animal : frame->animals)
        drawings.at(animal.id)->add(frame->index, animal.mask);
    }
    summary_ = tracking->summary();
    animals_ = drawings.size();
    Changes changes;
    for (const auto& drawing : drawings | std::views::values) drawing->finish(changes);
    return changes;
  }

  void write(const Changes& changes, const Json& before) {
    if (!changes.empty()) ledger_.back_up(before);
    ledger_.save();
    const auto send_any = [&](std::string_view action, const char* kind, const auto& objects) {
      if (!objects.empty()) job_.write(api_, action, kind, objects);
    };
    send_any("update", "tracks", changes.updated_tracks);
    send_any("create", "tracks", changes.new_tracks);
    send_any("delete", "shapes", changes.stale_masks);
    send_any("create", "shapes", changes.new_masks);
    settings_.report(
        fmt::format("Job {}: animals {}, tracks added {}, tracks updated {}, masks added {}, "
                    "masks removed {}",
                    job_.id, animals_, changes.new_tracks.size(), changes.updated_tracks.size(),
                    changes.new_masks.size(), changes.stale_masks.size()),
        summary_);
  }

  const Api& api_;
  const Job& job_;
  Ledger& ledger_;
  const TrackSettings& settings_;
  std::set<Id> labels_;
  JobFrames frames_{api_, job_, ledger_.folder() / "chunk"};
  TrackSummary summary_;
  std::size_t animals_ = 0;
};

void in_job(Id id, const std::function<void()>& work) {
  with_context(fmt::format("Job {}", id), work);
}

/// A tag is a person's, so it is left in place and remembered.
void answer_new_tags(const Api& api, Id id, const std::string& tag, const TrackSettings& settings) {
  const Job job = Job::read(api, id);
  Ledger ledger(settings.state_root, job);
  const Json annotations = api.get(job.annotations_path());
  std::set<Id> tags;
  for (const Json& found : list_at(annotations, "tags")) {
    if (integer_at(found, "label_id") == job.label_named(tag)) tags.insert(integer_at(found, "id"));
  }
  if (std::ranges::includes(ledger.answered_tags, tags)) return;
  try {
    Run(api, job, ledger, settings)();
  } catch (const InputError& error) {
    spdlog::error("Job {}: {}", id, error.what());  // Trying again would not help.
  }
  ledger.answered_tags.merge(tags);
  ledger.save();
}

}  // namespace

void track_job(const Api& api, Id id, const TrackSettings& settings) {
  in_job(id, [&] {
    const Job job = Job::read(api, id);
    Ledger ledger(settings.state_root, job);
    Run(api, job, ledger, settings)();
  });
}

void watch_jobs(const Api& api, const std::vector<Id>& jobs, const std::string& tag,
                std::chrono::duration<double> interval, const TrackSettings& settings) {
  for (const Id id : jobs) {
    in_job(id, [&] {
      const Job job = Job::read(api, id);
      std::ignore = job.label_named(tag);
      job.check_right_to_write(api);
    });
  }
  spdlog::info("Watching for the tag {}", tag);
  std::map<Id, std::string> seen;
  while (true) {
    for (const Id id : jobs) {
      try {
        const std::string updated =
            text_at(api.get(fmt::format("/api/jobs/{}", id)), "updated_date");
        if (seen[id] != updated) answer_new_tags(api, id, tag, settings);
        seen[id] = updated;
      } catch (const Error& error) {
        spdlog::warn("Job {} will be tried again: {}", id, error.what());
      }
    }
    std::this_thread::sleep_for(interval);
  }
}

}  // namespace herdmask::cvat
