#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "common/spread.h"
#include "engine/finder_state.h"
#include "geometry/difference.h"

namespace herdmask {
namespace {

constexpr int most_examples = 40;
/// For one example. Both grow with the square root of the number.
constexpr int first_steps = 100;
constexpr int first_views = 12;
constexpr int view_side = 448;

constexpr int pseudo_views = 2;
constexpr int pseudo_steps = 60;
/// Between these scores, an outline is neither taught nor denied.
constexpr double sure_score = 0.6;
constexpr double hopeless_score = 0.45;

/// What the examples say before any picture is looked at.
struct Syllabus {
  explicit Syllabus(std::span<const Example> examples) {
    std::vector<double> shares;
    ExampleChoice choice(examples.size(), most_examples);
    for (std::size_t index = 0; index < examples.size(); ++index) {
      std::vector<std::string> shown;
      for (const FoundAnimal& animal : examples[index].animals) {
        if (animal.mask.empty()) continue;
        shares.push_back(share_of(animal.mask));
        shown.push_back(label_or_any(animal.label));
      }
      if (choice.takes(index, shown)) chosen.push_back(index);
    }
    labels = choice.labels();
    if (labels.empty()) {
      throw InputError("{} no outlined animal to learn from",
                       examples.size() == 1 ? fmt::format("The example {} has", examples[0].name)
                                            : "The examples have");
    }
    std::ranges::sort(shares);
    animal_share = shares[shares.size() / 3];
  }

  [[nodiscard]] NetworkFile stored_in(const NetworkFile& earlier, bool same_labels) const {
    NetworkFile file = same_labels ? earlier : fcn::with_classes(earlier, std::ssize(labels));
    std::erase_if(file.settings, [](const auto& one) { return one.first.starts_with("label."); });
    for (std::size_t index = 0; index < labels.size(); ++index)
      file.settings[fmt::format("label.{}", index)] = labels[index];
    file.settings["animal_share"] = fmt::to_string(animal_share);
    return file;
  }

  [[nodiscard]] Truth truth_of(const Example& example, cv::Size size) const {
    const auto check = [&](const Mask& mask) {
      if (mask.empty() || mask.image_size() == size) return;
      throw InputError("The masks of {} are {}x{}, but its picture is {}x{}", example.name,
                       mask.image_size().width, mask.image_size().height, size.width, size.height);
    };
    check(example.ignored);
    Truth truth{.ignored = example.ignored};
    for (const FoundAnimal& animal : example.animals) {
      check(animal.mask);
      if (animal.mask.empty()) continue;
      truth.animals.push_back(animal.mask);
      truth.classes.push_back(std::ranges::find(labels, label_or_any(animal.label)) -
                              labels.begin());
    }
    return truth;
  }

  std::vector<std::size_t> chosen;
  std::vector<std::string> labels;
  double animal_share = 0;
};

/// Turns images whose truth is known, or guessed, into samples.
struct Sampler {
  void add(const Embedding& embedding, const LazyImage& image, const Truth& truth, int views,
           bool pseudo) {
    const Encoding& encoding = *embedding.encoding;
    if (!pseudo) samples.push_back(Sample::of(Seen::of(encoding), truth));
    int longest = 1;
    for (const Mask& mask : truth.animals)
      longest = std::max({longest, mask.box().width, mask.box().height});
    const double usual = fcn::token_pixels *
                         std::sqrt(1.0 * encoding.features.whole().tokens() / encoding.view.area());
    const int tiles = tiles_for(animal_share, embedding);
    // As the finder will see them: small animals in tiles, and long ones from afar.
    const double scale =
        tiles > 1 ? tiles * usual : std::clamp(0.9 * view_side / longest, usual / 2, usual);
    const Image picture = full_picture(embedding, image);
    for (int view = 0; view < views; ++view) {
      learn::Random random(options.seed, samples.size(), pseudo);
      samples.push_back(
          head.augmented(picture, truth, scale, {view_side, view_side}, pseudo, random));
      if (options.progress) options.progress("looking", std::ssize(samples), 0);
    }
  }

  const OneShot& head;
  double animal_share;
  const LearnOptions& options;
  std::vector<Sample> samples;
};

/// Outlines that the head and the decoder are sure of are taught, and borderline ones are ignored.
/// Weaker ones count as background: ignoring those too teaches the head to find too much.
Truth pseudo_labels(const std::vector<Outlined>& all, const Opinion& opinion) {
  Truth truth;
  for (const Outlined& one : all) {
    if (one.score >= sure_score) {
      truth.animals.push_back(one.mask);
      truth.classes.push_back(opinion.class_of(one.mask));
    } else if (one.score > hopeless_score) {
      truth.ignored = united(truth.ignored, one.mask);
    }
  }
  return truth;
}

}  // namespace

Finder Finder::learn(Segmenter& segmenter, std::span<const Example> examples,
                     const LearnOptions& options) const {
  const Syllabus syllabus(examples);
  const auto& model = state_->model;
  const State start(model,
                    {model, syllabus.stored_in(state_->head.file(), syllabus.labels == labels())});
  const double effort = std::sqrt(syllabus.chosen.size());

  Sampler labelled{start.head, syllabus.animal_share, options};
  for (const std::size_t index : syllabus.chosen) {
    const Example& example = examples[index];
    const auto embedding = segmenter.embed(example.image.key, example.image.load);
    if (options.progress) options.progress("looking", std::ssize(labelled.samples), 0);
    const Seen seen = Seen::of(*embedding->encoding);
    Truth truth =
        start.head.doubting_the_unlabelled(seen, syllabus.truth_of(example, embedding->image_size));
    if (start.head.trained() && !truth.animals.empty() &&
        tiles_for(syllabus.animal_share, *embedding) > 1) {
      // Unlabelled animals that are this small show only in the tiles.
      for (const Outlined& other : start.search(*embedding, start.head.look(seen), example.image,
                                                truth.animals, options.progress))
        truth.ignored = united(truth.ignored, other.mask);
    }
    labelled.add(*embedding, example.image, truth, cvCeil(first_views / effort), false);
  }
  const Tuning tuning{cvRound(first_steps * effort), options.seed, options.progress};
  const auto tuned = std::make_shared<State>(model, start.head.tuned(labelled.samples, tuning));

  Sampler pseudo{tuned->head, syllabus.animal_share, options};
  for (const std::size_t index : spread(options.unlabelled.size(), most_unlabelled)) {
    const LazyImage& image = options.unlabelled[index];
    std::shared_ptr<const Embedding> embedding;
    try {
      embedding = segmenter.embed(image.key, image.load);
    } catch (const InputError&) {
      continue;  // It is reported when its turn comes to be labelled.
    }
    if (options.progress) options.progress("looking", std::ssize(pseudo.samples), 0);
    const Opinion opinion = tuned->head.look(Seen::of(*embedding->encoding));
    const Truth truth =
        pseudo_labels(tuned->search(*embedding, opinion, image, {}, options.progress), opinion);
    if (!truth.animals.empty()) pseudo.add(*embedding, image, truth, pseudo_views, true);
  }
  if (pseudo.samples.empty()) return Finder(tuned);
  const Tuning again{pseudo_steps, options.seed + 1, options.progress};
  return Finder(std::make_shared<State>(
      model, tuned->head.retrained(labelled.samples, pseudo.samples, again)));
}

}  // namespace herdmask
