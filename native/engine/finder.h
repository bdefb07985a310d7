#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/progress.h"
#include "engine/segmenter.h"

namespace herdmask {

/// An image that is decoded only if its embedding is not cached or does not suffice.
struct LazyImage {
  ContentKey key;
  std::function<Image()> load;

  /// Keyed by its pixels, as Segmenter::embed does.
  static LazyImage of(const Image& image);
};

/// The label of an animal that has no other.
inline constexpr std::string_view any_animal = "animal";

inline std::string label_or_any(const std::string& label) {
  return label.empty() ? std::string(any_animal) : label;
}

struct FoundAnimal {
  Mask mask;
  std::string label;
  float score = 1;  ///< From 0 to 1.
};

/// An image to learn from. Not every animal in it has to be outlined.
struct Example {
  std::string name;  ///< For messages.
  LazyImage image;
  /// An empty label stands for any_animal. An example with none shows an empty pen.
  std::vector<FoundAnimal> animals;
  Mask ignored;  ///< Neither animal nor background.
};

struct Findings {
  std::vector<FoundAnimal> animals;  ///< The surest first. They never overlap.
  /// How much labelling this image would teach, from 0 to 1.
  float doubt = 0;
  /// A unit vector. Those of images from one camera are close.
  std::vector<float> likeness;
};

inline constexpr std::size_t most_unlabelled = 8;

struct LearnOptions {
  /// Images with no labels, to retrain on where the finder is sure of them. A spread of
  /// most_unlabelled is used, and any that cannot be read is passed over.
  std::span<const LazyImage> unlabelled;
  std::uint64_t seed = 0;
  /// Called at least every 0.3 s, on the calling thread and outside all locks: it may outline
  /// clicks with the same segmenter, or throw Cancelled.
  Progress progress;
};

/// Finds every animal in an image: a small head on the encoder proposes, and the decoder outlines.
/// It never changes once made, and copies are cheap. Any thread may call it, with a segmenter of
/// the model that it was made for or of that model with another refiner.
class Finder {
 public:
  /// The one built in, which needs no examples. Throws InputError if the model has no SAM in it.
  explicit Finder(const std::shared_ptr<const Model>& model);
  /// From serialize(). Throws InputError, naming `origin`, if the bytes are damaged, of another
  /// kind or a newer format, or were learned on another encoder.
  Finder(const std::shared_ptr<const Model>& model, std::string_view bytes,
         const std::string& origin);

  [[nodiscard]] std::string serialize() const;
  /// Short, and different whenever the weights differ.
  [[nodiscard]] const std::string& version() const;
  /// The classes that it gives: its examples' labels in order of name, or else any_animal.
  [[nodiscard]] const std::vector<std::string>& labels() const;

  /// This finder, taught the examples. One takes a few seconds, and more take longer up to a
  /// bound: of very many, a spread is used. The same input gives the same weights. Throws
  /// InputError if no example has an animal, or a mask does not fit its image.
  [[nodiscard]] Finder learn(Segmenter& segmenter, std::span<const Example> examples,
                             const LearnOptions& options = {}) const;

  /// `known` are animals that are outlined already: they are not found again, nor overlapped.
  /// An image in tiles takes seconds, so `progress` is called between them, as it is in learning.
  /// Throws InputError if it has had no example and the model is not the one it was trained on.
  [[nodiscard]] Findings find(Segmenter& segmenter, const LazyImage& image,
                              std::span<const Mask> known = {},
                              const Progress& progress = {}) const;

  /// The label of an animal that was outlined some other way.
  [[nodiscard]] std::string label_of(const Embedding& embedding, const Mask& mask) const;

 private:
  struct State;
  explicit Finder(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace herdmask
