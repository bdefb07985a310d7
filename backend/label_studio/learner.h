#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "http/work_queue.h"
#include "inference/inference.h"
#include "label_studio/pages.h"
#include "label_studio/project_name.h"

namespace herdmask::label_studio {

struct Lesson;

/// Learns each project in the background, on threads that yield to clicks. However many hints come,
/// a project has at most one lesson of each kind running and one waiting. Any thread may call it.
class Learner {
 public:
  /// Each project gets a folder under `state_root`. With no `refiner_steps`, refiners stay as is.
  Learner(Inference& inference, std::filesystem::path state_root, std::int64_t refiner_steps);

  /// Notes a project that uses this backend, and how to reach it. The first time, it catches up on
  /// what was annotated while we were not listening.
  void meet(const ProjectName& name, const Downloader& downloader);
  /// Some annotation has changed. It is ignored for a project that has not been met.
  void hint(int project);
  /// Learns thoroughly from any change at all, and adapts the refiner too.
  void start_training(const ProjectName& name);

  /// Waits, at most this long, until the finder has had the lessons that are due by now.
  void await(const ProjectName& name, std::chrono::seconds patience);
  /// Waits for the model.
  Adaptation adaptation(const ProjectName& name);

 private:
  struct Project;
  using Held = std::shared_ptr<Project>;

  // These need the lock.
  Held project_named(const ProjectName& name);
  void queue_finder(const Held& project);

  void teach_finder(const Held& project);
  void teach_refiner(const Held& project);
  void run_lesson(Project& project, std::string_view failure, const Progress& progress,
                  const std::function<void(const Lesson&)>& work);
  Adaptation adaptation_of(Project& project);

  Inference& inference_;
  std::filesystem::path state_root_;
  std::int64_t refiner_steps_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<ProjectName, Held> projects_;
  int finder_lessons_ = 0;  ///< Waiting or running, in all projects.
  http::WorkQueue finders_{256};
  http::WorkQueue refiners_{256};
};

}  // namespace herdmask::label_studio
