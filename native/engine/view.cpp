#include "engine/view.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/encoding.h"
#include "engine/shape.h"

namespace herdmask {
namespace {

constexpr float margin_share = 0.25F;
/// The encoder pixels along an animal's side: for one alone, and the fewest in a herd, where each
/// animal's attention costs more than its share of the encoder.
constexpr float lone_animal_pixels = 384;
constexpr float herd_animal_pixels = 176;
/// The fewest at which the head tells animals apart.
constexpr float sought_animal_pixels = 96;
/// Past this, enlarging a frame shows the networks nothing new.
constexpr float most_enlargement = 3;
/// Encoder inputs, in pixels. Between two animals and a herd, the most grows with their number.
constexpr float least_input = 224 * 224;
constexpr float search_input = 640 * 448;
constexpr float most_input_for_two = 896 * 512;
constexpr float most_input = 1344 * 768;

}  // namespace

cv::Rect2f Whereabouts::surroundings() const {
  // Hidden parts can come back anywhere within the animal's length. A tenth is only its pose.
  return grown(box, (margin_share + 1.2F * std::clamp(hidden - 0.1F, 0.0F, 0.5F)) * size + 4);
}

float usual_size(std::span<const Whereabouts> animals) {
  std::vector<float> sizes(animals.size());
  std::ranges::transform(animals, sizes.begin(), &Whereabouts::size);
  std::ranges::sort(sizes);
  return sizes[(sizes.size() - 1) / 2];
}

View View::round(std::span<const Whereabouts> animals, cv::Size frame_size) {
  cv::Rect2f all;
  for (const Whereabouts& animal : animals) all |= animal.surroundings();
  const cv::Rect frame({}, frame_size);
  cv::Rect area = cv::Rect(cv::Point(all.tl()), cv::Point(all.br())) & frame;
  if (area.empty()) area = frame;

  const float count = std::ssize(animals);
  const float pixels = std::max(herd_animal_pixels, lone_animal_pixels / std::pow(count, 0.4F));
  const float scale = std::min(pixels / usual_size(animals), most_enlargement);
  const float budget =
      std::min(most_input, most_input_for_two * std::sqrt(std::max(1.0F, count / 2)));
  return {area, input_size_for(area.size(),
                               std::clamp(area.area() * scale * scale, least_input, budget))};
}

View View::whole(cv::Size frame_size, float animal_size) {
  const float scale = animal_size > 0 ? sought_animal_pixels / animal_size : 0;
  const float pixels = std::clamp(frame_size.area() * scale * scale, search_input, most_input);
  return {{{}, frame_size}, input_size_for(frame_size, pixels)};
}

}  // namespace herdmask
