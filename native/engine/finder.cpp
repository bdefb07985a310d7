#include "engine/finder.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "common/limits.h"
#include "engine/finder_state.h"

namespace herdmask {
namespace {

/// Sizes are the side of a square of the animal's area, in tokens. Below the first, animals are
/// missed or merged, and tiles bring them up to the second.
constexpr double small_tokens = 2;
constexpr double good_tokens = 3.5;
constexpr int most_tiles = 6;
/// Enlarging the image more than this shows nothing new.
constexpr double most_enlargement = 1.6;
/// A tile reaches this share of its side into its neighbours, so that some tile holds each animal
/// whole.
constexpr double tile_overlap = 0.1;
/// An animal longer than this outgrows what the head takes in, so it is looked at from afar too.
constexpr double long_tokens = 24;
constexpr double afar_side = 448;

double tokens_across(const Embedding& embedding) {
  return std::sqrt(embedding.encoding->features.whole().tokens());
}

bool is_long(const Candidate& candidate, const Embedding& embedding) {
  const sam2::Region region = embedding.encoding->region_round(candidate.box, 0);
  return candidate.score > likely_animal / 2 && std::max(region.width, region.height) > long_tokens;
}

Opinion long_ones_from_afar(const OneShot& head, const Embedding& embedding, const Image& picture) {
  const cv::Size input_size = input_size_for(picture.size(), afar_side * afar_side);
  Opinion afar = head.look(head.see(picture, {{}, picture.size()}, input_size));
  std::erase_if(afar.candidates, [&](const Candidate& one) { return !is_long(one, embedding); });
  return afar;
}

/// From near, a part of a long animal can look a little surer than the whole does from afar.
bool is_part_of(const Outlined& part, const Outlined& whole) {
  return part.score < whole.score + 0.05 && 2 * overlap(part.mask, whole.mask) > part.mask.area();
}

cv::Rect tile_of(cv::Size image, int tiles, int index) {
  const cv::Size2d side(1.0 * image.width / tiles, 1.0 * image.height / tiles);
  const auto corner = [&](double offset) {
    const int row = index / tiles;
    return cv::Point(cvRound((index % tiles + offset) * side.width),
                     cvRound((row + offset) * side.height));
  };
  return cv::Rect(corner(-tile_overlap), corner(1 + tile_overlap)) & cv::Rect({}, image);
}

/// Whether the mask runs into an edge of the tile that is not the image's.
bool is_cut(const Mask& mask, cv::Rect tile) {
  const int slack = std::max(tile.width, tile.height) / 200 + 1;
  const cv::Rect round = mask.box() + cv::Size(2 * slack, 2 * slack) - cv::Point(slack, slack);
  const cv::Rect in_image = round & cv::Rect({}, mask.image_size());
  return (in_image & tile) != in_image;
}

/// Without examples, the size of what is seen in the whole image decides. A large image that shows
/// nothing for sure may hold animals too small to see.
double guessed_share(const std::vector<Outlined>& seen, const Embedding& embedding) {
  const double input_side = tokens_across(embedding) * fcn::token_pixels;
  const bool large = std::sqrt(embedding.image_size.area()) > 2.5 * input_side;
  if (large && (seen.empty() || seen[0].score < likely_animal))
    return good_tokens / 3 / tokens_across(embedding);
  std::vector<double> shares;
  for (const Outlined& one : seen) {
    if (one.score > 0.7 * likely_animal) shares.push_back(share_of(one.mask));
  }
  if (shares.empty()) return 0;
  std::ranges::sort(shares);
  return shares[shares.size() / 2];
}

/// High if many outlines are near the threshold, or much of the foreground has none.
float doubt_of(const std::vector<Outlined>& all, const Opinion& opinion,
               std::span<const Mask> known) {
  double torn = 0;
  double covered = 0;
  for (const Mask& mask : known) covered += mask.area();
  for (const Outlined& one : all) {
    torn += std::max(0.0, 1 - std::abs(one.score - likely_animal) / 0.3);
    if (one.score >= likely_animal) covered += one.mask.area();
  }
  const LogitMap& foreground = opinion.foreground;
  const double expected =
      foreground.area.area() * cv::countNonZero(foreground.logits > 0) / foreground.logits.total();
  const double unexplained =
      std::max(0.0, expected - covered) / (expected + 0.002 * foreground.area.area());
  return 1 - (1 - torn / (all.size() + 1)) * (1 - unexplained);
}

std::vector<float> likeness_of(const Encoding& encoding) {
  const Tensor mean = encoding.features.coarse.flatten(0, 1).mean(0).to(at::kCPU, at::kFloat);
  const Tensor unit = mean / (mean.norm() + 1e-9);
  return {unit.const_data_ptr<float>(), unit.const_data_ptr<float>() + unit.numel()};
}

std::shared_ptr<const Model> with_sam(std::shared_ptr<const Model> model) {
  std::ignore = model->networks();
  return model;
}

}  // namespace

LazyImage LazyImage::of(const Image& image) {
  Image whole = image.isContinuous() ? image : image.clone();
  return {key_of(whole), [whole] { return whole; }};
}

double share_of(const Mask& mask) {
  return std::sqrt(1.0 * mask.area() / mask.image_size().area());
}

int tiles_for(double animal_share, const Embedding& embedding) {
  const double tokens = animal_share * tokens_across(embedding);
  if (animal_share == 0 || tokens >= small_tokens) return 1;
  const double useful = most_enlargement * std::sqrt(embedding.image_size.area()) /
                        (tokens_across(embedding) * fcn::token_pixels);
  return std::clamp(cvRound(std::min(good_tokens / tokens, useful)), 1, most_tiles);
}

Image full_picture(const Embedding& embedding, const LazyImage& image) {
  return embedding.picture.size() == embedding.image_size ? embedding.picture : image.load();
}

Finder::State::State(std::shared_ptr<const Model> model, OneShot learned)
    : model(std::move(model)), head(std::move(learned)) {
  const NetworkFile& file = head.file();
  const bool taught = file.settings.contains("animal_share");
  if (taught) animal_share = file.number("animal_share", 0, 1);
  for (std::int64_t index = 0; index < fcn::Config::of(file).classes; ++index)
    labels.push_back(taught ? file.text(fmt::format("label.{}", index)) : std::string(any_animal));
  version = ContentKey::of(file.serialize(fcn::finder_file)).hex().substr(0, 8);
}

std::vector<Outlined> Finder::State::search(const Embedding& embedding, const Opinion& whole,
                                            const LazyImage& image, std::span<const Mask> known,
                                            const Progress& progress) const {
  const Networks& networks = model->networks();
  std::vector<Outlined> all = outline_candidates(networks, *embedding.encoding, whole, known);
  if (std::ranges::any_of(whole.candidates, [&](auto& one) { return is_long(one, embedding); })) {
    const Opinion afar = long_ones_from_afar(head, embedding, full_picture(embedding, image));
    for (Outlined& one : outline_candidates(networks, *embedding.encoding, afar, known)) {
      if (one.score < likely_animal) continue;
      std::erase_if(all, [&](const Outlined& other) { return is_part_of(other, one); });
      all.push_back(std::move(one));
    }
    all = kept_apart(std::move(all), known);
  }
  const int tiles =
      tiles_for(animal_share > 0 ? animal_share : guessed_share(all, embedding), embedding);
  if (tiles == 1) return all;

  // Large animals stand as they were seen from afar, and small ones are looked for again.
  std::erase_if(all, [&](const Outlined& one) {
    return one.score < likely_animal ||
           share_of(one.mask) * tokens_across(embedding) < small_tokens;
  });
  const Image picture = full_picture(embedding, image);
  const double input_pixels = std::pow(tokens_across(embedding) * fcn::token_pixels, 2);
  for (int index = 0; index < tiles * tiles; ++index) {
    if (progress) progress("looking", index, tiles * tiles);
    const cv::Rect tile = tile_of(picture.size(), tiles, index);
    const double pixels = input_pixels * tiles * tiles * tile.area() / picture.total();
    const Encoding closer(networks, picture, tile, input_size_for(tile.size(), pixels));
    for (Outlined& one : outline_candidates(networks, closer, head.look(Seen::of(closer)), known)) {
      if (!is_cut(one.mask, tile)) all.push_back(std::move(one));
    }
  }
  return kept_apart(std::move(all), known);
}

Finder::Finder(const std::shared_ptr<const Model>& model)
    : state_(std::make_shared<State>(model, OneShot(with_sam(model)))) {}

Finder::Finder(const std::shared_ptr<const Model>& model, std::string_view bytes,
               const std::string& origin)
    : state_(std::make_shared<State>(
          model, OneShot(with_sam(model), NetworkFile::parse(bytes, origin, fcn::finder_file)))) {}

std::string Finder::serialize() const { return state_->head.file().serialize(fcn::finder_file); }

const std::string& Finder::version() const { return state_->version; }

const std::vector<std::string>& Finder::labels() const { return state_->labels; }

Findings Finder::find(Segmenter& segmenter, const LazyImage& image, std::span<const Mask> known,
                      const Progress& progress) const {
  if (!state_->head.trained()) {
    throw InputError(
        "Finding animals with no example needs the 'tiny' model: use that, or label an example");
  }
  const auto embedding = segmenter.embed(image.key, image.load);
  const Opinion opinion = state_->head.look(Seen::of(*embedding->encoding));
  const std::vector<Outlined> all = state_->search(*embedding, opinion, image, known, progress);
  Findings findings{.doubt = doubt_of(all, opinion, known),
                    .likeness = likeness_of(*embedding->encoding)};
  for (const Outlined& one : all) {
    if (one.score < likely_animal ||
        findings.animals.size() + known.size() >= limits::animals_per_frame)
      break;
    findings.animals.push_back({one.mask, labels()[opinion.class_of(one.mask)], one.score});
  }
  return findings;
}

std::string Finder::label_of(const Embedding& embedding, const Mask& mask) const {
  if (labels().size() == 1) return labels()[0];
  return labels()[state_->head.look(Seen::of(*embedding.encoding)).class_of(mask)];
}

}  // namespace herdmask
