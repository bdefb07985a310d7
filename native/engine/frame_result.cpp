#include "engine/frame_result.h"

#include <algorithm>

#include "geometry/difference.h"

namespace herdmask {

TrackedFrame result_of(const FrameToTrack& frame, const Shapes& shapes,
                       const std::vector<int>& ids) {
  TrackedFrame result{frame.index, std::vector<Animal>(ids.size())};
  cv::parallel_for_(cv::Range(0, std::ssize(ids)), [&](const cv::Range& range) {
    for (int index = range.start; index < range.end; ++index) {
      const int id = ids[index];
      Animal& animal = result.animals[index] = {id, Mask(frame.image.size()), 0, Origin::absent};
      if (const auto given = std::ranges::find(frame.labelled, id, &Animal::id);
          given != frame.labelled.end()) {
        animal = {id, given->mask.empty() ? animal.mask : given->mask, 1,
                  given->mask.empty() ? Origin::absent : Origin::labelled};
      } else if (const auto shape = shapes.find(id); shape != shapes.end()) {
        animal = {id, shape->second.map.mask(frame.image.size()), shape->second.score,
                  shape->second.origin};
      }
    }
  });
  for (Animal& animal : result.animals) {
    if (animal.origin == Origin::labelled || animal.origin == Origin::absent) continue;
    animal.mask = without(animal.mask, frame.taken);
    for (const Animal& other : result.animals) {
      if (other.id < animal.id || other.origin == Origin::labelled)
        animal.mask = without(animal.mask, other.mask);
    }
    result.doubt = std::max(result.doubt, 1 - animal.score);
    if (animal.mask.empty()) animal = {animal.id, animal.mask, 0, Origin::absent};
  }
  return result;
}

}  // namespace herdmask
