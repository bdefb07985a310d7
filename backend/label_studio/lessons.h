#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "inference/inference.h"
#include "label_studio/image_project.h"

// Learning from one project, and keeping the result in the project's folder. Each file there is
// replaced whole, so a run that is cut off leaves what was learned before.

namespace herdmask::label_studio {

/// What the folder holds. A file that cannot be used is reported and left out.
Adaptation load_adaptation(const std::shared_ptr<const Model>& model,
                           const std::filesystem::path& folder);

struct Lesson {
  const ImageProject& project;
  std::filesystem::path folder;
  Progress progress;

  /// The project's finder from now on: `start` taught its annotations, or `current` if that does
  /// better on them or too little has changed. If `thorough`, any change is enough, and it
  /// also retrains on some tasks that have no annotation.
  [[nodiscard]] std::optional<Finder> finder(const std::shared_ptr<const Model>& model,
                                             const Finder& start,
                                             const std::optional<Finder>& current,
                                             bool thorough) const;

  /// A segmenter with `model`'s refiner adapted. Null if that needs more clicks than before, or if
  /// these annotations have been tried already. Throws InputError if they are too few.
  [[nodiscard]] std::shared_ptr<Segmenter> refiner(const std::shared_ptr<const Model>& model,
                                                   std::int64_t steps) const;
};

}  // namespace herdmask::label_studio
