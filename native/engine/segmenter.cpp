#include "engine/segmenter.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "engine/encoding.h"
#include "engine/outline.h"
#include "engine/shared_cache.h"

namespace herdmask {

struct Embedding {
  ContentKey key;
  Encoding encoding;

  [[nodiscard]] std::size_t bytes() const { return encoding.features.bytes(); }
};

namespace {

using sam2::Point;
using sam2::Region;

const double input_pixels =
    getenv("SIDE") ? atoi(getenv("SIDE")) * atoi(getenv("SIDE")) : 896 * 896;
/// Round the animal, the decoder sees this share of its size, and at least this many tokens.
constexpr float margin_share = 0.25F;
constexpr float least_margin = 4;

/// The decoder's mask after some of a prompt's clicks, over the whole image.
struct Step {
  LogitMap map;
  float score = 0;

  [[nodiscard]] std::size_t bytes() const { return map.logits.total() * sizeof(float); }
};

template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

cv::Rect cells_of(const Region& region) {
  return cv::Rect(region.x * sam2::token_logits, region.y * sam2::token_logits,
                  region.width * sam2::token_logits, region.height * sam2::token_logits);
}

/// Whether the mask runs into an edge of the region that is not the image's.
bool cut_off(const cv::Mat1f& logits, const Region& region) {
  const cv::Rect box = cv::boundingRect(logits > 0);
  return !box.empty() &&
         ((box.x == 0 && region.x > 0) || (box.y == 0 && region.y > 0) ||
          (box.br().x == logits.cols && region.x + region.width < region.grid_width) ||
          (box.br().y == logits.rows && region.y + region.height < region.grid_height));
}

/// Builds up one prompt's mask a click at a time, as the decoder was trained to.
class Replay {
 public:
  Replay(const Networks& networks, SharedCache& cache, const Embedding& embedding)
      : networks_(networks), cache_(cache), encoding_(embedding.encoding), key_(embedding.key) {}

  [[nodiscard]] const Step* last() const { return last_.get(); }

  void start_from(const Mask& mask) {
    const cv::Mat1f shares =
        encoding_.coverage(mask, encoding_.features.whole(), sam2::token_logits);
    last_ = std::make_shared<Step>(Step{{shares * 20 - 10, encoding_.view}, 1});
    // Given only a mask, or only corrections, the decoder does not take it that anything is there.
    cv::Mat1f depth;
    cv::distanceTransform(shares > 0.5, depth, cv::DIST_L2, cv::DIST_MASK_3);
    cv::Point deepest;
    cv::minMaxLoc(depth, nullptr, nullptr, nullptr, &deepest);
    points_.push_back(
        {(deepest.x + 0.5F) / depth.cols, (deepest.y + 0.5F) / depth.rows, Point::positive});
    key_ = key_.then({shares.ptr<char>(), shares.total() * sizeof(float)});
  }

  void add(cv::Rect2f box) {
    box &= cv::Rect2f(encoding_.view);
    points_.push_back(encoding_.point(box.tl(), Point::top_left));
    points_.push_back(encoding_.point(box.br(), Point::bottom_right));
    prompted_ |= box;
    advance();
  }

  void add(const Click& click) {
    points_.push_back(
        encoding_.point(click.at, click.positive ? Point::positive : Point::negative));
    if (click.positive) prompted_ |= cv::Rect2f(click.at, cv::Size2f(1, 1));
    advance();
  }

  void advance() {
    key_ =
        key_.then({reinterpret_cast<const char*>(points_.data()), points_.size() * sizeof(Point)});
    last_ = cache_.get<Step>(key_, [&] { return decode(window()); });
  }

 private:
  [[nodiscard]] Region window() const {
    if (!last_) return encoding_.features.whole();
    const cv::Rect2f animal = last_->map.box() | prompted_;
    const float tokens = std::sqrt(encoding_.region_round(animal, 0).tokens());
    return encoding_.region_round(animal, std::max(least_margin, margin_share * tokens));
  }

  [[nodiscard]] Step decode(const Region& region) const {
    const cv::Rect cells = cells_of(region);
    const sam2::Decoded decoded =
        networks_.decoder(encoding_.features, region, points_,
                          last_ ? as_tensor(last_->map.logits(cells)) : Tensor());
    const int choice =
        points_.size() == 1 && !last_ ? decoded.best_reading() : decoded.steady_mask();
    const Tensor logits = decoded.logits[choice].clamp(-32, 32);
    if (cut_off(as_map(logits), region)) return decode(encoding_.features.whole());
    Step step{{cv::Mat1f(cells_of(encoding_.features.whole()).size(), -12), encoding_.view},
              decoded.quality[choice]};
    as_map(logits).copyTo(step.map.logits(cells));
    return step;
  }

  const Networks& networks_;
  SharedCache& cache_;
  const Encoding& encoding_;
  ContentKey key_;
  std::vector<Point> points_;
  cv::Rect2f prompted_;
  std::shared_ptr<const Step> last_;
};

}  // namespace

struct Segmenter::State {
  State(std::shared_ptr<const Model> model, std::size_t cache_bytes)
      : model(std::move(model)), cache(cache_bytes) {}

  std::shared_ptr<const Model> model;
  SharedCache cache;
};

cv::Size image_size(const Embedding& embedding) { return embedding.encoding.image_size; }

Segmenter::Segmenter(std::shared_ptr<const Model> model, const SegmenterOptions& options)
    : state_(std::make_unique<State>(std::move(model), options.cache_bytes)) {}

Segmenter::~Segmenter() = default;

const std::shared_ptr<const Model>& Segmenter::model() const { return state_->model; }

std::shared_ptr<const Embedding> Segmenter::embed(ContentKey key,
                                                  const std::function<Image()>& load) {
  return state_->cache.get<Embedding>(key, [&] {
    const Networks& networks = state_->model->networks();
    networks.runtime.enter();
    const Image image = load();
    return Embedding{
        key, {networks, image, {{}, image.size()}, input_size_for(image.size(), input_pixels)}};
  });
}

std::shared_ptr<const Embedding> Segmenter::embed(const Image& image) {
  const Image whole = image.isContinuous() ? image : image.clone();
  const ContentKey key =
      ContentKey::of({whole.ptr<char>(), whole.total() * 3}).then(bytes_of(image.size()));
  return embed(key, [&] { return whole; });
}

std::shared_ptr<const Embedding> Segmenter::cached(ContentKey key) {
  return state_->cache.find<Embedding>(key);
}

Segmentation Segmenter::segment(const Embedding& embedding, const Prompt& prompt) {
  const cv::Size size = image_size(embedding);
  prompt.check(size);
  const Networks& networks = state_->model->networks();
  networks.runtime.enter();

  std::vector<Click> clicks = prompt.clicks;
  auto negative = std::ranges::stable_partition(clicks, &Click::positive).begin();
  const auto first_negative = negative;
  auto positive = clicks.begin();

  Replay replay(networks, state_->cache, embedding);
  if (prompt.mask && !prompt.mask->empty()) replay.start_from(*prompt.mask);
  if (prompt.box) replay.add(*prompt.box);
  if (replay.last() == nullptr && positive == first_negative) return {Mask(size)};
  if (clicks.empty() && !prompt.box) replay.advance();
  // The order between the two kinds is not known, but people click on mistakes: a negative click
  // comes next if the mask covers it and the next positive one is no mistake yet.
  const auto covered = [&](const Click& click) {
    return replay.last() != nullptr &&
           replay.last()->map.logits(replay.last()->map.cell(click.at)) > 0;
  };
  while (positive != first_negative || negative != clicks.end()) {
    const bool negative_next =
        positive == first_negative ||
        (negative != clicks.end() && covered(*negative) && covered(*positive));
    replay.add(negative_next ? *negative++ : *positive++);
  }

  LogitMap map{replay.last()->map.logits.clone(), replay.last()->map.area};
  map.tidy(clicks);
  return {obeying(map.mask(size), clicks), replay.last()->score};
}

}  // namespace herdmask
