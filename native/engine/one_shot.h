#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/progress.h"
#include "engine/model.h"
#include "engine/opinion.h"
#include "engine/sample.h"

namespace herdmask {

struct Tuning {
  int steps = 100;
  std::uint64_t seed = 0;
  Progress progress;
  double boldness = 1;  ///< Multiplies the learning rate.
};

/// The cattle paper's learner: the FCN head on the shared encoder, or on Xception-FCN. It never
/// changes once made, copies are cheap, and the same input gives the same weights.
class OneShot {
 public:
  /// The pre-trained head for the model's encoder, or the model's own Xception-FCN.
  explicit OneShot(const std::shared_ptr<const Model>& model);
  /// From file(). Throws InputError if it is damaged, or was trained on another encoder.
  OneShot(std::shared_ptr<const Model> model, NetworkFile file);

  /// Its tensors and settings, in full: a learner made from them gives the same results.
  [[nodiscard]] const NetworkFile& file() const;
  /// False until it is tuned, if the encoder is not the one that the built-in head was trained on.
  [[nodiscard]] bool trained() const;

  /// `view` of the image, stretched to `input_size`, whose sides are multiples of 32.
  [[nodiscard]] Seen see(const Image& image, cv::Rect view, cv::Size input_size) const;
  [[nodiscard]] Opinion look(const Seen& seen) const;

  /// A view of `size` round one of the animals, under the paper's five augmentations: mirrored,
  /// cropped, zoomed about `scale` input pixels to the image's one, and of other brightness and
  /// contrast. Some are also turned or degraded, and with `strong` most are, as suits
  /// pseudo-labels.
  [[nodiscard]] Sample augmented(const Image& image, const Truth& truth, double scale,
                                 cv::Size size, bool strong, learn::Random& random) const;

  /// The truth, with whatever looks like its animals but was not outlined marked as ignored.
  [[nodiscard]] Truth doubting_the_unlabelled(const Seen& seen, Truth truth) const;

  /// Fine-tuned on labelled samples.
  [[nodiscard]] OneShot tuned(std::span<const Sample> labelled, const Tuning& tuning) const;
  /// Retrained on both kinds, then fine-tuned again on the labelled ones.
  [[nodiscard]] OneShot retrained(std::span<const Sample> labelled, std::span<const Sample> pseudo,
                                  const Tuning& tuning) const;

 private:
  struct State;

  [[nodiscard]] std::vector<Tensor> ready(const Seen& seen) const;
  /// Each step draws from the samples that `choose` gives.
  [[nodiscard]] OneShot fitted(const std::function<std::span<const Sample>(learn::Random&)>& choose,
                               const Tuning& tuning) const;

  std::shared_ptr<const State> state_;
};

}  // namespace herdmask
