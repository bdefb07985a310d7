#include "jobs/label.h"

#include <algorithm>
#include <future>
#include <map>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "common/channel.h"
#include "common/error_context.h"
#include "common/spread.h"
#include "engine/saved_version.h"
#include "formats/cvat_rle.h"
#include "formats/json.h"

namespace herdmask {
namespace {

constexpr int label_state_format = 1;
/// Enough for the images that learning goes back to. Labelling sees each only once.
constexpr std::size_t cache_bytes = std::size_t{256} << 20;

std::string record_name(const std::string& image) { return ContentKey::of(image).hex(); }

ContentKey key_of(std::span<const Example> examples) {
  ContentKey key;
  const auto add = [&](const Mask& mask, const std::string& label) {
    key = key.then(to_text(Json::array({label, to_cvat_rle(mask)})));
  };
  for (const Example& example : examples) {
    key = key.then(example.image.key.hex());
    add(example.ignored, {});
    for (const FoundAnimal& animal : example.animals) add(animal.mask, animal.label);
  }
  return key;
}

/// Any that cannot be read is reported when its turn comes to be labelled.
std::vector<LazyImage> some_of(std::span<const ImageToLabel> images) {
  std::vector<const ImageToLabel*> unlabelled;
  for (const ImageToLabel& image : images) {
    if (image.open) unlabelled.push_back(&image);
  }
  std::vector<LazyImage> some;
  for (const std::size_t index : spread(unlabelled.size(), most_unlabelled)) {
    try {
      some.push_back(unlabelled[index]->open());
    } catch (const InputError&) {
      continue;
    }
  }
  return some;
}

/// What was saved under this name, if it was computed from these inputs.
std::optional<std::string> load(const std::optional<StateFolder>& state, const std::string& name,
                                ContentKey inputs) {
  const auto saved = state ? state->load(name) : std::nullopt;
  if (!saved || !saved->starts_with(inputs.hex())) return {};
  return saved->substr(inputs.hex().size());
}

std::string pack(cv::Size size, const Findings& findings) {
  Json animals = Json::array();
  for (const auto& [mask, label, score] : findings.animals) {
    animals.push_back({{"mask", to_cvat_rle(mask)}, {"label", label}, {"score", score}});
  }
  return to_text({{"width", size.width},
                  {"height", size.height},
                  {"doubt", findings.doubt},
                  {"likeness", findings.likeness},
                  {"animals", std::move(animals)}});
}

void unpack(std::string_view text, cv::Size& size, Findings& findings) {
  const Json saved = parse_json(text);
  size = cv::Size(integer_at(saved, "width"), integer_at(saved, "height"));
  findings.doubt = number_at(saved, "doubt");
  const std::vector<double> likeness = numbers_at(saved, "likeness");
  findings.likeness.assign(likeness.begin(), likeness.end());
  for (const Json& animal : list_at(saved, "animals")) {
    findings.animals.emplace_back(from_cvat_rle(numbers_at(animal, "mask"), size),
                                  text_at(animal, "label"), number_at(animal, "score"));
  }
}

}  // namespace

void add_given_examples(const LabelSettings& settings, std::vector<MarkedImage>& examples,
                        const LabelMatcher& match) {
  if (settings.examples.empty()) return;
  const auto given = read_examples(settings.examples, {.images = settings.images});
  const auto labels = std::make_shared<std::map<std::string, std::string>>();
  for (const MarkedImage& example : given) {
    for (const AnnotatedAnimal& animal : example.marks.read().animals) (*labels)[animal.label];
  }
  with_context(settings.examples.string(), [&] {
    for (auto& [name, label] : *labels) {
      const std::string its = label_or_any(name);
      label = match(its, labels->size() == 1 && is_unnamed({its}));
    }
  });
  for (MarkedImage example : given) {
    example.marks.draw = [labels, draw = example.marks.draw](AnnotatedImage& image) {
      draw(image);
      for (AnnotatedAnimal& animal : image.animals) animal.label = labels->at(animal.label);
    };
    examples.push_back(std::move(example));
  }
}

bool any_to_find(std::span<const ImageToLabel> images) {
  return std::ranges::any_of(images, [](const ImageToLabel& one) { return one.open != nullptr; });
}

/// One image on its way through the three threads.
struct LabelJob::Piece {
  const ImageToLabel* image = nullptr;
  ContentKey key;
  ContentKey inputs;  ///< Of the image and all weights.
  Image pixels;       ///< Only until the networks have seen it.
  bool computed = false;
  cv::Size size;
  Findings findings;
  std::optional<std::string> failure;
};

LabelJob::LabelJob(std::shared_ptr<const Model> model, Finder finder,
                   const std::filesystem::path& state_folder, Progress progress)
    : segmenter_(std::move(model), {cache_bytes}),
      finder_(std::move(finder)),
      progress_(std::move(progress)) {
  if (!state_folder.empty()) state_.emplace(state_folder, label_state_format);
}

bool LabelJob::has_kept(const std::filesystem::path& state_folder, const std::string& name) {
  return std::filesystem::exists(state_folder / record_name(name));
}

void LabelJob::learn(std::span<const MarkedImage> marked, std::span<const ImageToLabel> images) {
  if (!any_to_find(images)) return;
  const std::vector<Example> examples = examples_of(segmenter_, marked, progress_);
  if (std::ranges::all_of(examples, [](const Example& one) { return one.animals.empty(); })) return;
  examples_ = static_cast<int>(marked.size());

  // The unlabelled images are not among the inputs, or adding one would relabel them all.
  const auto& model = segmenter_.model();
  const ContentKey inputs =
      key_of(examples).then(version_in_saved_work(*model)).then(finder_.version());
  auto learned = load(state_, "finder", inputs);
  if (!learned) {
    const std::vector<LazyImage> unlabelled = some_of(images);
    learned = finder_.learn(segmenter_, examples, {.unlabelled = unlabelled, .progress = progress_})
                  .serialize();
    if (state_) state_->save("finder", inputs.hex() + *learned);
  }
  // From its bytes either way, so that a resumed job gives what an unbroken one does.
  finder_ = Finder(model, *learned, "the saved finder");
}

LabelJob::Piece LabelJob::prepare(const ImageToLabel& image) const {
  Piece piece{&image};
  if (!image.open) return piece;
  try {
    const LazyImage lazy = image.open();
    piece.key = lazy.key;
    piece.inputs =
        lazy.key.then(version_in_saved_work(*segmenter_.model())).then(finder_.version());
    if (const auto saved = load(state_, record_name(image.name), piece.inputs)) {
      unpack(*saved, piece.size, piece.findings);
    } else {
      piece.pixels = lazy.load();
      piece.size = piece.pixels.size();
      piece.computed = true;
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    piece.failure = error.what();
  }
  return piece;
}

void LabelJob::finish(const Piece& piece, LabelSummary& summary, NextToLabel& next) const {
  const ImageToLabel& image = *piece.image;
  if (piece.failure) {
    spdlog::warn("Passed over {}: {}", image.name, *piece.failure);
    summary.unreadable.push_back({image.name, *piece.failure});
    return;
  }
  if (state_ && (piece.computed || !image.open)) {
    state_->save(record_name(image.name), piece.inputs.hex() + pack(piece.size, piece.findings));
  }
  image.keep(piece.size, piece.findings);
  if (!image.open) return;
  ++summary.labelled;
  summary.computed += piece.computed ? 1 : 0;
  summary.animals += std::ssize(piece.findings.animals);
  next.consider({image.name, piece.findings.doubt, piece.findings.likeness});
}

LabelSummary LabelJob::label(std::span<const ImageToLabel> images) {
  LabelSummary summary{.examples = examples_};
  NextToLabel next;
  Channel<Piece> decoded(1);
  Channel<Piece> found(4);
  auto reading = std::async(std::launch::async, [&] {
    const Channel<Piece>::Closer closer(decoded);
    for (const ImageToLabel& image : images) {
      if (!decoded.send(prepare(image))) break;
    }
  });
  auto writing = std::async(std::launch::async, [&] {
    const Channel<Piece>::Closer closer(found);
    while (const auto piece = found.receive()) finish(*piece, summary, next);
  });
  {
    const Channel<Piece>::Closer stops_reading(decoded);
    const Channel<Piece>::Closer ends_writing(found);
    for (std::int64_t done = 0;; ++done) {
      const auto report = [&](auto...) {
        if (progress_) progress_("Labelling", done, std::ssize(images));
      };
      report();
      std::optional<Piece> piece = decoded.receive();
      if (!piece) break;
      if (piece->computed) {
        piece->findings =
            finder_.find(segmenter_, {piece->key, [&] { return piece->pixels; }}, {}, report);
        piece->pixels.release();
      }
      if (!found.send(std::move(*piece))) break;
    }
  }
  writing.get();
  reading.get();
  summary.next = next.best();
  return summary;
}

}  // namespace herdmask
