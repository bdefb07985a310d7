#include "engine/segmenter.h"

#include <algorithm>
#include <cmath>

#include "common/interlude.h"
#include "engine/embedding.h"
#include "engine/outline.h"
#include "engine/replay.h"
#include "engine/ua_mhff_outliner.h"

namespace herdmask {
namespace {

constexpr double input_pixels = 896 * 896;
constexpr double most_kept_pixels = 13e6;

Image picture_of(const Image& image) {
  const double scale = std::sqrt(most_kept_pixels / static_cast<double>(image.total()));
  if (scale >= 1) return image.clone();
  return resized(image, {cvCeil(image.cols * scale), cvCeil(image.rows * scale)});
}

}  // namespace

struct Segmenter::State {
  State(std::shared_ptr<const Model> model, std::size_t cache_bytes)
      : model(std::move(model)), cache(cache_bytes) {}

  std::shared_ptr<const Model> model;
  SharedCache cache;
};

Encoding encode_whole(const Networks& networks, const Image& image) {
  return {networks, image, {{}, image.size()}, input_size_for(image.size(), input_pixels)};
}

ContentKey key_of(const Image& image) {
  return ContentKey::of({image.ptr<char>(), image.total() * 3}).then(bytes_of(image.size()));
}

cv::Size image_size(const Embedding& embedding) { return embedding.image_size; }

Segmenter::Segmenter(std::shared_ptr<const Model> model, const SegmenterOptions& options)
    : state_(std::make_unique<State>(std::move(model), options.cache_bytes)) {}

Segmenter::~Segmenter() = default;

const std::shared_ptr<const Model>& Segmenter::model() const { return state_->model; }

std::shared_ptr<const Embedding> Segmenter::embed(ContentKey key,
                                                  const std::function<Image()>& load) {
  return state_->cache.get<Embedding>(key, [&] {
    if (model()->ua_mhff() == nullptr) model()->networks().enter();
    const Image image = load();
    Embedding embedding{key, image.size(), picture_of(image)};
    if (model()->ua_mhff() == nullptr) {
      embedding.encoding = encode_whole(model()->networks(), image);
    }
    return embedding;
  });
}

std::shared_ptr<const Embedding> Segmenter::embed(const Image& image) {
  Image whole = image.isContinuous() ? image : image.clone();
  return embed(key_of(whole), [&] { return whole; });
}

std::shared_ptr<const Embedding> Segmenter::cached(ContentKey key) {
  return state_->cache.find<Embedding>(key);
}

Segmentation Segmenter::segment(const Embedding& embedding, const Prompt& prompt) {
  prompt.check(embedding.image_size);
  if (!prompt.box && (!prompt.mask || prompt.mask->empty()) &&
      std::ranges::none_of(prompt.clicks, &Click::positive)) {
    return {Mask(embedding.image_size)};
  }
  // A click that came between might wait for one of these very steps.
  const Interlude none;
  const LoadedUaMhff* alone = model()->ua_mhff();
  const Segmentation result = alone != nullptr ? outline_with(*alone, embedding, prompt)
                                               : replay(*model(), state_->cache, embedding, prompt);
  return {obeying(result.mask, prompt.clicks), result.score};
}

}  // namespace herdmask
