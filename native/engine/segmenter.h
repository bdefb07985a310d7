#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "common/content_key.h"
#include "engine/model.h"
#include "geometry/mask.h"
#include "geometry/prompt.h"
#include "media/image.h"

namespace herdmask {

/// What the encoder made of one image.
struct Embedding;

cv::Size image_size(const Embedding& embedding);

struct Segmentation {
  Mask mask;
  float score = 0;  ///< The model's estimate of the mask's IoU, from 0 to 1.
};

struct SegmenterOptions {
  /// Shared by embeddings and by the masks of earlier clicks.
  std::size_t cache_bytes = std::size_t{512} << 20;
};

/// Outlines one animal from clicks, a box or a mask to correct. A result depends on the image and
/// the prompt alone, never on what is cached. Any thread may call any method, but one call already
/// uses all of the model's threads, so running two at once gains nothing.
class Segmenter {
 public:
  explicit Segmenter(std::shared_ptr<const Model> model, const SegmenterOptions& options = {});
  ~Segmenter();

  [[nodiscard]] const std::shared_ptr<const Model>& model() const;

  /// The embedding of the image that `key` names. `load` is called only if it is neither cached
  /// nor being computed by another thread.
  std::shared_ptr<const Embedding> embed(ContentKey key, const std::function<Image()>& load);
  /// The same, keyed by the pixels.
  std::shared_ptr<const Embedding> embed(const Image& image);
  /// The cached embedding or null, without waiting.
  std::shared_ptr<const Embedding> cached(ContentKey key);

  /// Throws InputError if the prompt does not fit the image. The mask is empty if the prompt has
  /// no positive click, box or mask.
  Segmentation segment(const Embedding& embedding, const Prompt& prompt);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask
