#include "engine/survey.h"

#include <algorithm>

#include "geometry/difference.h"

namespace herdmask {
namespace {

/// A candidate with less than this share of it free is an animal that is known already.
constexpr double least_free_share = 0.5;
/// One that the head rates lower is not worth the decoder's time.
constexpr float least_candidate_score = 0.25F;

}  // namespace

Shape found_shape(const Mask& mask, float score) {
  Shape shape(mask);
  shape.score = score;
  shape.origin = Origin::computed;
  return shape;
}

Survey::Survey(const Eyes& eyes, const Image& image, const View& view,
               const std::optional<Encoding>& whole)
    : networks_(eyes.networks), frame_size_(image.size()) {
  const OneShot& head = eyes.head();
  if (networks_ == nullptr) {
    opinion_ = head.look(head.see(image, view.area, view.input_size));
    return;
  }
  const cv::Size tokens = view.input_size / sam2::token_pixels;
  const bool fits = whole && whole->features.whole().tokens() == tokens.area();
  encoding_ = fits ? *whole : Encoding(*networks_, image, view.area, view.input_size);
  opinion_ = head.look(Seen::of(*encoding_));
}

float Survey::support(const Shape& shape) const {
  const cv::Mat1f foreground = opinion_.foreground.sampled(shape.map.area, shape.map.logits.size());
  return cv::mean(foreground > 0, shape.map.logits > 0)[0] / 255;
}

std::vector<Shape> Survey::strangers(std::span<const Mask> known,
                                     const std::function<bool(const Shape&)>& wanted) const {
  Opinion unexplained = opinion_;
  unexplained.candidates.clear();
  std::vector<Outlined> outlines;
  for (const Candidate& candidate : opinion_.candidates) {
    if (candidate.score < least_candidate_score) break;
    const Mask rough = candidate.outline.mask(frame_size_);
    const Mask free = without(rough, known);
    if (free.area() <= least_free_share * rough.area() || !wanted(Shape(free))) continue;
    unexplained.candidates.push_back(candidate);
    outlines.push_back({free, candidate.score});
  }
  if (networks_ != nullptr && !outlines.empty())
    outlines = outline_candidates(*networks_, *encoding_, unexplained, known);

  std::vector<Shape> shapes;
  for (const auto& [mask, score] : outlines) {
    if (Shape shape = found_shape(mask, score); score >= likely_animal && !shape.empty())
      shapes.push_back(std::move(shape));
  }
  return shapes;
}

}  // namespace herdmask
