#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/tracking_state.h"

namespace herdmask {

/// The cattle paper's loop, for a stream of frames: the head is fine-tuned on the labelled ones,
/// and retrained at fixed counts on those of which the tracks are sure. Training waits until the
/// head is next consulted, so a video that never needs it does not pay for it.
class TrackLearner {
 public:
  /// Keeps all that matters in `schooling`. Throws InputError for a finder that will not do.
  TrackLearner(std::shared_ptr<const Model> model, const PropagatorOptions& options,
               Schooling& schooling);

  void add_labelled(Lesson lesson);
  [[nodiscard]] bool wants_pseudo_labels(int frames) const;
  void add_pseudo_labelled(Lesson lesson, int frames);

  /// The head, after whatever training is due by this count of frames.
  const OneShot& head(int frames);

 private:
  [[nodiscard]] OneShot parsed(const std::string& bytes, const std::string& origin) const;
  const OneShot& untaught();
  const std::vector<Sample>& labelled_samples();
  /// Keeps the head that `training` gives.
  void train(const std::function<OneShot()>& training);

  std::shared_ptr<const Model> model_;
  Learning learning_;
  bool head_alone_;
  Schooling& schooling_;

  // All of these follow from the above.
  std::optional<OneShot> untaught_;
  std::optional<OneShot> taught_;
  std::vector<Sample> labelled_samples_;
};

}  // namespace herdmask
