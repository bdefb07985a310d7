#include "label_studio/learner.h"

#include <algorithm>
#include <thread>

#include <spdlog/spdlog.h>

#include "label_studio/lessons.h"

namespace herdmask::label_studio {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_projects = 1024;
/// Anyone can send events, so they must not be able to keep us calling Label Studio flat out.
constexpr auto rest_between_lessons = 250ms;

}  // namespace

struct Learner::Project {
  ProjectName name;
  std::filesystem::path folder;
  std::once_flag loaded;
  // The rest is guarded by the learner's mutex.
  Adaptation adaptation;
  std::optional<Downloader> downloader;  ///< Set once it has been met.
  bool thorough = false;
  bool finder_waits = false;
  bool refiner_waits = false;
  std::int64_t lessons_queued = 0;
  std::int64_t lessons_done = 0;
};

Learner::Learner(Inference& inference, std::filesystem::path state_root, std::int64_t refiner_steps)
    : inference_(inference), state_root_(std::move(state_root)), refiner_steps_(refiner_steps) {}

Learner::Held Learner::project_named(const ProjectName& name) {
  if (const auto found = projects_.find(name); found != projects_.end()) return found->second;
  if (projects_.size() >= most_projects) {
    const auto idle = [](const auto& entry) { return entry.second.use_count() == 1; };
    const auto found = std::ranges::find_if(projects_, idle);
    if (found != projects_.end()) projects_.erase(found);
  }
  const Held& project = projects_[name] = std::make_shared<Project>();
  project->name = name;
  project->folder = state_root_ / ("project-" + name.text());
  return project;
}

void Learner::meet(const ProjectName& name, const Downloader& downloader) {
  const std::lock_guard lock(mutex_);
  const Held project = project_named(name);
  const std::optional<Downloader> before = std::exchange(project->downloader, downloader);
  if (!before || (!before->api->has_token() && downloader.api->has_token())) queue_finder(project);
}

void Learner::hint(int project) {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, held] : projects_) {
    if (name.id == project && held->downloader) queue_finder(held);
  }
}

void Learner::start_training(const ProjectName& name) {
  const std::lock_guard lock(mutex_);
  const Held project = project_named(name);
  if (!project->downloader) return;
  project->thorough = true;
  queue_finder(project);
  if (project->refiner_waits || refiner_steps_ == 0) return;
  project->refiner_waits =
      refiners_.post(http::Priority::long_job, [this, project] { teach_refiner(project); });
}

void Learner::queue_finder(const Held& project) {
  if (project->finder_waits) return;
  if (!finders_.post(http::Priority::long_job, [this, project] { teach_finder(project); })) return;
  project->finder_waits = true;
  ++project->lessons_queued;
  ++finder_lessons_;
}

void Learner::await(const ProjectName& name, std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  const Held project = project_named(name);
  const std::int64_t due = project->lessons_queued;
  changed_.wait_for(lock, patience, [&] { return project->lessons_done >= due; });
}

Adaptation Learner::adaptation(const ProjectName& name) {
  std::unique_lock lock(mutex_);
  const Held project = project_named(name);
  lock.unlock();
  return adaptation_of(*project);
}

Adaptation Learner::adaptation_of(Project& project) {
  const auto model = inference_.model();
  std::call_once(project.loaded, [&] {
    Adaptation saved = load_adaptation(model, project.folder);
    const std::lock_guard lock(mutex_);
    project.adaptation = std::move(saved);
  });
  const std::lock_guard lock(mutex_);
  return project.adaptation;
}

void Learner::run_lesson(Project& project, std::string_view failure, const Progress& progress,
                         const std::function<void(const Lesson&)>& work) {
  yield_to_clicks();
  const Progress until_stopped = [&](auto... moment) {
    if (progress) progress(moment...);
    if (inference_.stopping()) throw Cancelled("The server is stopping");
  };
  try {
    std::unique_lock lock(mutex_);
    Downloader downloader = *project.downloader;
    lock.unlock();
    const ImageProject source(std::move(downloader), project.name.id);
    if (source.name() != project.name) {
      throw InputError("The project of that number at LABEL_STUDIO_URL is another one");
    }
    work({source, project.folder, until_stopped});
  } catch (const std::exception& error) {
    spdlog::warn("Project {}: {}: {}", project.name.id, failure, http::printable(error.what()));
  }
}

void Learner::teach_finder(const Held& project) {
  std::unique_lock lock(mutex_);
  project->finder_waits = false;
  const bool thorough = std::exchange(project->thorough, false);
  lock.unlock();
  run_lesson(*project, "nothing was learned", {}, [&](const Lesson& lesson) {
    std::optional<Finder> finder = lesson.finder(inference_.model(), inference_.finder(),
                                                 adaptation_of(*project).finder, thorough);
    const std::lock_guard held(mutex_);
    project->adaptation.finder = std::move(finder);
  });
  lock.lock();
  ++project->lessons_done;
  --finder_lessons_;
  lock.unlock();
  changed_.notify_all();
  std::this_thread::sleep_for(rest_between_lessons);
}

void Learner::teach_refiner(const Held& project) {
  std::unique_lock lock(mutex_);
  project->refiner_waits = false;
  lock.unlock();
  // It takes minutes, and nobody is waiting for it as they are for a finder.
  const Progress after_finders = [this](auto...) {
    std::unique_lock held(mutex_);
    changed_.wait_for(held, 10s, [&] { return finder_lessons_ == 0; });
  };
  run_lesson(*project, "the refiner was not adapted", after_finders, [&](const Lesson& lesson) {
    const auto current = adaptation_of(*project).segmenter;
    auto adapted = lesson.refiner(current ? current->model() : inference_.model(), refiner_steps_);
    const std::lock_guard held(mutex_);
    if (adapted) project->adaptation.segmenter = std::move(adapted);
  });
}

}  // namespace herdmask::label_studio
