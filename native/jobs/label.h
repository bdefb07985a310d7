#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/examples.h"
#include "jobs/label_next.h"
#include "jobs/state_folder.h"

namespace herdmask {

/// What every labelling command is told.
struct LabelSettings {
  std::filesystem::path finder;    ///< The one to start from. Empty for the built-in one.
  std::filesystem::path examples;  ///< May be empty.
  std::filesystem::path images;    ///< Where the examples' pictures are, if not beside them.
  Progress progress;
  /// Called only once the input has been found fit.
  std::function<std::shared_ptr<const Model>()> model;
};

/// Gives a project's own label for a class, or throws InputError. If `unnamed`, the class is
/// just "animal" and there is no other, so any one label will do.
using LabelMatcher = std::function<std::string(const std::string& name, bool unnamed)>;

inline bool is_unnamed(const std::vector<std::string>& classes) {
  return classes.size() == 1 && classes[0] == any_animal;
}

/// Adds the settings' examples, if any, to those of a project, under the project's labels.
void add_given_examples(const LabelSettings& settings, std::vector<MarkedImage>& examples,
                        const LabelMatcher& match);

struct ImageToLabel {
  /// Stands for the image in messages and in the saved work.
  std::string name;
  /// Called on a thread that runs ahead of the networks. If it or the image's `load` throws, the
  /// image is reported and passed over. If it is null, there is nothing to find.
  std::function<LazyImage()> open;
  /// Called in the images' order, on a thread that runs behind the networks.
  std::function<void(cv::Size, const Findings&)> keep;
};

bool any_to_find(std::span<const ImageToLabel> images);

struct LabelSummary {
  struct Failure {
    std::string name;
    std::string cause;
  };

  int examples = 0;  ///< Images learned from.
  int labelled = 0;
  int computed = 0;  ///< Those of the labelled that were not found saved.
  std::int64_t animals = 0;
  std::vector<Failure> unreadable;
  std::vector<ImageInDoubt> next;  ///< The images most worth labelling next.
};

/// Learns from examples, then finds the animals in any number of images, in steady memory.
///
///     LabelJob job(model, Finder(model), state_folder, progress);
///     job.learn(examples, images);
///     const LabelSummary summary = job.label(images);
///
/// Both steps save their work in `state_folder`, unless that is empty, so a later job resumes a
/// stopped one and labels only what is new.
class LabelJob {
 public:
  /// Throws InputError if the state folder is in use or is of a newer format.
  LabelJob(std::shared_ptr<const Model> model, Finder finder,
           const std::filesystem::path& state_folder, Progress progress);

  /// Also retrains on a few of `images`. Does nothing if no example has an animal, or if there is
  /// nothing to find.
  void learn(std::span<const MarkedImage> examples, std::span<const ImageToLabel> images);
  LabelSummary label(std::span<const ImageToLabel> images);

  [[nodiscard]] const Finder& finder() const { return finder_; }

  /// Whether a job with this state folder has ever called `keep` for an image of this name.
  static bool has_kept(const std::filesystem::path& state_folder, const std::string& name);

 private:
  struct Piece;

  [[nodiscard]] Piece prepare(const ImageToLabel& image) const;
  void finish(const Piece& piece, LabelSummary& summary, NextToLabel& next) const;

  Segmenter segmenter_;
  Finder finder_;
  std::optional<StateFolder> state_;
  Progress progress_;
  int examples_ = 0;
};

}  // namespace herdmask
