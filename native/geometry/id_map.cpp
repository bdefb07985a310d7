#include "geometry/id_map.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/error.h"
#include "common/limits.h"

namespace herdmask {

std::vector<Animal> split_ids(const cv::Mat1w& ids, std::size_t spare) {
  std::map<int, cv::Rect> boxes;
  for (int y = 0; y < ids.rows; ++y) {
    const std::uint16_t* row = ids[y];
    for (int x = 0, end = 0; x < ids.cols; x = end) {
      while (end < ids.cols && row[end] == row[x]) ++end;
      if (row[x] != 0) boxes[row[x]] |= cv::Rect(x, y, end - x, 1);
    }
    check_animal_count(boxes.size() - std::min(spare, boxes.size()));
  }
  std::vector<Animal> animals;
  animals.reserve(boxes.size());
  for (const auto& [id, box] : boxes) {
    animals.push_back({id, Mask(ids.size(), cv::Mat1b(ids(box) == id), box.tl())});
  }
  return animals;
}

cv::Mat1b paint_ids(std::vector<Animal> animals, cv::Size image_size) {
  std::ranges::stable_sort(animals, std::greater{}, [](const Animal& a) { return a.mask.area(); });
  cv::Mat1b ids = cv::Mat1b::zeros(image_size);
  for (const Animal& animal : animals) {
    if (!animal.mask.empty()) ids(animal.mask.box()).setTo(animal.id, animal.mask.pixels());
  }
  return ids;
}

void check_animal_count(std::size_t count) {
  if (count > limits::animals_per_frame) {
    throw LimitError("The animals are past the limit of {} a frame", limits::animals_per_frame);
  }
}

void check_shape_ids(const std::vector<int>& ids) {
  std::set<int> named(ids.begin(), ids.end());
  named.erase(0);
  check_animal_count(named.size() + std::ranges::count(ids, 0));
}

}  // namespace herdmask
