#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "annotator/workspace.h"
#include "engine/finder.h"

namespace herdmask::annotator {

/// Proposes animals like those that a person has saved. Any thread may use it.
class Suggester {
 public:
  Suggester(Workspace& workspace, Inference& inference)
      : workspace_(workspace), inference_(inference) {}

  /// Learns from the subject and from the latest labelled photos, or frames of its video, unless
  /// they are as they were last time. Clicks are answered meanwhile. Returns how many there were.
  int learn(const Subject& subject);
  /// From 0 to 1, while it learns.
  [[nodiscard]] double progress() const { return progress_; }

  /// With the server's own finder until something was learned.
  std::vector<FoundAnimal> find(const Subject& subject, std::span<const Mask> known);

 private:
  [[nodiscard]] std::vector<Subject> labelled_like(const Subject& subject) const;

  Workspace& workspace_;
  Inference& inference_;
  std::mutex learning_;
  ContentKey learned_from_;
  std::atomic<double> progress_ = 0;
  std::mutex mutex_;
  std::optional<Finder> learned_;
};

}  // namespace herdmask::annotator
