#include "engine/animal_memory.h"

#include <algorithm>
#include <array>

namespace herdmask {
namespace {

using sam2::Recollection;

/// The first label and the latest ones. Each costs as much on every frame as a tracked memory.
constexpr std::size_t labelled_frames = 3;

constexpr std::array<sam2::Point, 1> no_click{};

AnimalMemory::Frame frame_of(const Networks& networks, const Encoding& encoding,
                             const sam2::Region& region, const Tensor& mask) {
  const Tensor values = networks.memory_encoder(encoding.features, region, mask);
  return {encoding.in_image(region), values.view({region.height, region.width, -1})};
}

Recollection::Memory placed(const AnimalMemory::Frame& frame, int age, const Encoding& encoding) {
  const auto axis = [](float start, float extent, std::int64_t count, float view,
                       std::int64_t grid) {
    const float step = extent / count / view * grid;
    return sam2::Places::Axis{start / view * grid + (step - 1) / 2, step, count, grid};
  };
  const sam2::Region whole = encoding.features.whole();
  const cv::Rect2f area = frame.area - cv::Point2f(encoding.view.tl());
  return {age,
          {axis(area.x, area.width, frame.values.size(1), encoding.view.width, whole.width),
           axis(area.y, area.height, frame.values.size(0), encoding.view.height, whole.height)},
          frame.values.flatten(0, 1)};
}

}  // namespace

std::vector<Sighting> readings_of(const sam2::Decoded& decoded, cv::Rect2f area) {
  std::vector<Sighting> readings;
  for (int mask = 1; mask < 4; ++mask) {
    readings.push_back({{as_map(decoded.logits[mask]).clone(), area},
                        decoded.quality[mask],
                        decoded.presence,
                        decoded.tokens[mask]});
  }
  std::ranges::stable_sort(readings, std::greater(), &Sighting::quality);
  return readings;
}

void AnimalMemory::label(const Networks& networks, const Encoding& encoding,
                         const sam2::Region& region, const Mask& mask) {
  const cv::Mat1f shares = encoding.coverage(mask, region, sam2::token_pixels);
  const Tensor pixels = (as_tensor(shares) >= 0.5).to(at::kFloat);
  const sam2::Decoded decoded =
      networks.decoder.decode(region.rows_of(encoding.features.coarse), encoding.features, region,
                              no_click, networks.memory_encoder.as_prompt(pixels));
  labelled.push_back(frame_of(networks, encoding, region, pixels));
  labelled_pointers.push_back(
      {step++,
       networks.memory_encoder.pointer(decoded.tokens[decoded.best_reading()], decoded.presence)});
  if (labelled.size() > labelled_frames) {
    labelled.erase(labelled.begin() + 1);
    labelled_pointers.erase(labelled_pointers.begin() + 1);
  }
  recent.clear();
  recent_pointers.clear();
}

void AnimalMemory::remember(const Networks& networks, const Encoding& encoding,
                            const sam2::Region& region, const Sighting& sighting) {
  const cv::Mat1f logits = sighting.map.sampled(
      encoding.in_image(region), cv::Size(region.width, region.height) * sam2::token_pixels);
  recent.push_front(frame_of(networks, encoding, region, as_tensor(logits).sigmoid_()));
  recent_pointers.push_front(
      {step++, networks.memory_encoder.pointer(sighting.token, sighting.presence)});
  if (recent.size() > recent_frames) recent.pop_back();
  if (recent_pointers.size() > Recollection::oldest_pointer) recent_pointers.pop_back();
}

std::vector<Sighting> AnimalMemory::look(const Networks& networks, const Encoding& encoding,
                                         const sam2::Region& region) const {
  Recollection past;
  for (const Frame& frame : labelled)
    past.memories.push_back(placed(frame, Recollection::labelled, encoding));
  for (int age = 1; const Frame& frame : recent)
    past.memories.push_back(placed(frame, age++, encoding));
  for (const auto* pointers : {&labelled_pointers, &recent_pointers}) {
    for (const Pointer& pointer : *pointers) {
      // The network never saw an age far past the oldest pointer's, and a video has no end.
      past.pointers.emplace_back(std::min(step - pointer.step, 2 * Recollection::oldest_pointer),
                                 pointer.values);
    }
  }
  const sam2::Decoded decoded =
      networks.decoder.decode(networks.memory_attention(encoding.features, region, past),
                              encoding.features, region, no_click);
  return readings_of(decoded, encoding.in_image(region));
}

}  // namespace herdmask
