#include "jobs/track_newcomers.h"

#include <algorithm>

#include "geometry/difference.h"

namespace herdmask {

Newcomers::Newcomers(const Seeds& seeds) {
  for (const Seed& seed : seeds) seeded_.insert(seed.id);
}

void Newcomers::match(const TrackedFrame& forwards, const TrackedFrame& backwards) {
  matched_ = true;
  for (const Animal& earlier : backwards.animals) {
    for (const Animal& later : forwards.animals) {
      const auto larger = std::max(earlier.mask.area(), later.mask.area());
      if (is_found(earlier) && is_found(later) && 2 * overlap(earlier.mask, later.mask) > larger)
        going_on_as_[earlier.id] = later.id;
    }
  }
}

void Newcomers::add(std::vector<Animal> found, bool forwards, std::vector<Animal>& animals) {
  const std::size_t seeded = animals.size();
  std::ranges::sort(found, std::greater{}, &Animal::id);
  for (Animal& animal : found) {
    const auto area = animal.mask.area();
    for (std::size_t index = 0; index < seeded; ++index)
      animal.mask = without(animal.mask, animals[index].mask);
    // Then it is a seeded animal, tracked back from a later label.
    if (2 * animal.mask.area() <= area)
      animal = {animal.id, Mask(animal.mask.image_size()), 0, Origin::absent};

    std::pair key(forwards, animal.id);
    if (!forwards && going_on_as_.contains(animal.id)) key = {true, going_on_as_.at(animal.id)};
    if (!ids_.contains(key)) {
      if (animal.mask.empty()) continue;
      do ++last_id_;
      while (seeded_.contains(last_id_));
      ids_[key] = last_id_;
    }
    animal.id = ids_.at(key);
    animals.push_back(std::move(animal));
  }
}

}  // namespace herdmask
