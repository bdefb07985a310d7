#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace herdmask {

struct ImageInDoubt {
  std::string name;
  float doubt = 0;              ///< From Findings.
  std::vector<float> likeness;  ///< From Findings.
};

/// Chooses the images that a person should label next, in bounded memory.
class NextToLabel {
 public:
  void consider(ImageInDoubt image);

  /// The most doubtful first. One example teaches about all images like it, so each later choice
  /// also has to be unlike those before it.
  [[nodiscard]] std::vector<ImageInDoubt> best(std::size_t count = 5) const;

 private:
  std::vector<ImageInDoubt> images_;
};

}  // namespace herdmask
