#include "jobs/evaluate_label.h"

#include <algorithm>

#include "common/error.h"
#include "common/timed.h"
#include "jobs/examples.h"
#include "learn/random.h"

namespace herdmask {
namespace {

template <class Animals>
std::vector<Mask> masks_of(const Animals& animals) {
  std::vector<Mask> masks;
  for (const auto& animal : animals) {
    if (!animal.mask.empty()) masks.push_back(animal.mask);
  }
  return masks;
}

}  // namespace

double LabelScores::mean(double (Matches::*measure)() const) const {
  double sum = 0;
  for (const Matches& draw : draws) sum += (draw.*measure)();
  return sum / draws.size();
}

LabelScores evaluate_label(const Finder& finder, Segmenter& segmenter,
                           std::span<const StoredImage> images, const LabelTrial& trial) {
  std::vector<StoredImage> pool;
  std::vector<StoredImage> scored;
  std::vector<LazyImage> pictures;
  for (std::size_t index = 0; index < images.size(); ++index) {
    if (index % 2 == 1) {
      scored.push_back(images[index]);
      pictures.push_back(image_in(images[index].file));
    } else if (!masks_of(images[index].read().animals).empty()) {
      pool.push_back(images[index]);
    }
  }
  if (scored.empty() || std::ssize(pool) < trial.examples) {
    throw InputError(
        "Too few images for {} examples: every second of the {} is scored, and {} of the others "
        "have an outlined animal",
        trial.examples, images.size(), pool.size());
  }

  LabelScores scores{.images = static_cast<int>(scored.size())};
  const int draws = trial.examples == 0 ? 1 : trial.draws;
  for (int draw = 0; draw < draws; ++draw) {
    Finder taught = finder;
    if (trial.examples > 0) {
      std::vector<StoredImage> drawn;
      std::ranges::sample(pool, std::back_inserter(drawn), trial.examples,
                          learn::Random(trial.seed, draw).engine());
      const std::vector<Example> examples = examples_of(segmenter, drawn);
      for (const Example& example : examples)
        segmenter.embed(example.image.key, example.image.load);
      const LearnOptions options{
          std::span(pictures).first(trial.pseudo_labels ? pictures.size() : 0), trial.seed + draw};
      taught =
          timed(scores.learn_seconds, [&] { return finder.learn(segmenter, examples, options); });
    }
    Matches& matches = scores.draws.emplace_back();
    for (std::size_t index = 0; index < scored.size(); ++index) {
      const AnnotatedImage truth = scored[index].read();
      segmenter.embed(pictures[index].key, pictures[index].load);
      const Findings found =
          timed(scores.seconds_per_image, [&] { return taught.find(segmenter, pictures[index]); });
      matches += Matches::of(masks_of(found.animals), masks_of(truth.animals), truth.ignored);
      if (trial.progress)
        trial.progress("labelling", draw * scored.size() + index + 1, draws * scored.size());
    }
  }
  scores.learn_seconds /= draws;
  scores.seconds_per_image /= draws * scores.images;
  return scores;
}

}  // namespace herdmask
