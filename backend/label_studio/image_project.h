#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "label_studio/pages.h"
#include "label_studio/project_name.h"

namespace herdmask::label_studio {

/// A task, with the annotation that stands for it.
struct AnnotatedTask {
  int id = 0;
  std::string data;
  std::shared_ptr<const Json> result;

  /// Differs if its pictures' addresses or its regions do.
  [[nodiscard]] std::string fingerprint() const;
};

struct AnnotatedTasks {
  std::vector<AnnotatedTask> tasks;
  std::int64_t total = 0;  ///< How many in the whole project have annotations.
};

/// A project of images, as its API shows it. Nothing that an event said is used.
class ImageProject {
 public:
  /// Throws InputError unless its labelling config has somewhere for animals on an image to go.
  ImageProject(Downloader downloader, int id);

  [[nodiscard]] const ProjectName& name() const { return name_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Downloader& downloader() const { return downloader_; }
  /// Which predictions the project is set to show.
  [[nodiscard]] const std::string& shown_version() const { return shown_version_; }

  /// The dozen tasks that were annotated last. Drafts, skips and predictions do not count.
  [[nodiscard]] AnnotatedTasks latest() const;
  /// Adds older ones from all over the project, up to about `most` in all, and orders them by id.
  void add_older(AnnotatedTasks& latest, std::size_t most) const;
  /// One page, counted from 1, of the tasks that have no annotation: their `tasks` and `total`.
  [[nodiscard]] Json bare(int page, int size, bool with_predictions = false) const;
  /// The pictures of a few of those.
  [[nodiscard]] std::vector<LazyImage> unlabelled() const;

  /// Downloads the tasks' pictures into `folder`. A task that cannot be used is reported.
  [[nodiscard]] std::vector<MarkedImage> examples(const std::vector<AnnotatedTask>& tasks,
                                                  const std::filesystem::path& folder,
                                                  const Progress& progress) const;

 private:
  [[nodiscard]] AnnotatedTasks annotated(int page) const;
  [[nodiscard]] Json list(std::string_view comparison, std::string_view order,
                          const std::string& more) const;
  [[nodiscard]] MarkedImage example(const AnnotatedTask& task, const Page& page,
                                    const std::filesystem::path& folder) const;

  Downloader downloader_;
  ProjectName name_;
  Config config_;
  std::string shown_version_;
};

/// A folder for downloads that is emptied before and after its use.
class PictureFolder {
 public:
  explicit PictureFolder(const StateFolder& state) : path_(state.path() / "pictures") { clear(); }
  PictureFolder(const PictureFolder&) = delete;
  PictureFolder& operator=(const PictureFolder&) = delete;
  ~PictureFolder() { clear(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void clear() const {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path path_;
};

}  // namespace herdmask::label_studio
