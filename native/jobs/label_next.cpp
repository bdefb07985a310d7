#include "jobs/label_next.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace herdmask {
namespace {

constexpr std::size_t most_kept = 4096;

/// Between unit vectors, so at most 2.
float distance(const std::vector<float>& a, const std::vector<float>& b) {
  if (a.empty() || a.size() != b.size()) return 2;
  return std::sqrt(std::inner_product(a.begin(), a.end(), b.begin(), 0.0F, std::plus(),
                                      [](float x, float y) { return (x - y) * (x - y); }));
}

}  // namespace

void NextToLabel::consider(ImageInDoubt image) {
  images_.push_back(std::move(image));
  if (images_.size() < 2 * most_kept) return;
  std::ranges::stable_sort(images_, std::greater(), &ImageInDoubt::doubt);
  images_.resize(most_kept);
}

std::vector<ImageInDoubt> NextToLabel::best(std::size_t count) const {
  std::vector<float> worth;
  worth.reserve(images_.size());
  for (const ImageInDoubt& image : images_) worth.push_back(2 * image.doubt);
  std::vector<ImageInDoubt> chosen;
  while (chosen.size() < count) {
    const auto top = std::ranges::max_element(worth);
    if (top == worth.end() || *top <= 0) break;
    const ImageInDoubt& choice = chosen.emplace_back(images_[top - worth.begin()]);
    *top = 0;
    for (std::size_t i = 0; i < worth.size(); ++i) {
      worth[i] =
          std::min(worth[i], images_[i].doubt * distance(images_[i].likeness, choice.likeness));
    }
  }
  return chosen;
}

}  // namespace herdmask
