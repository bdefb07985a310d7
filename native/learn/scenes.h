#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "learn/augment.h"

namespace herdmask::learn {

/// An annotated photo, kept compressed so that thousands fit in memory.
class Photo {
 public:
  /// One outlined thing in it.
  struct Subject {
    int id = 0;
    std::string label;
    cv::Rect box;
    int area = 0;
  };

  /// `labels` gives the class of each id, where known.
  Photo(const Scene& scene, const std::map<int, std::string>& labels);

  [[nodiscard]] Scene scene() const;
  [[nodiscard]] cv::Size size() const { return size_; }
  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }

 private:
  cv::Size size_;
  std::vector<std::uint8_t> image_, ids_;
  std::vector<Subject> subjects_;
};

/// The things in a scene, in order of id, without their labels.
std::vector<Photo::Subject> subjects_of(const cv::Mat1b& ids);

/// Tiles side by side, with their animals numbered anew.
Scene mosaic(cv::Size size, cv::Size grid, const std::function<Scene(cv::Size)>& make_tile);

/// Makes training scenes from photos. Any thread may use it.
class SceneMaker {
 public:
  /// Throws InputError if nothing is outlined in any photo.
  explicit SceneMaker(std::vector<Photo> photos);

  [[nodiscard]] const std::vector<Photo>& photos() const { return photos_; }
  [[nodiscard]] std::size_t subject_count() const;

  /// A photo much as it is: perhaps mirrored, and a little zoomed, turned and relit.
  [[nodiscard]] Scene varied(const Photo& photo, Random& random) const;

  /// A picture that no camera took, in poor light and quality: either a mosaic of photos, or a
  /// herd of overlapping cut-outs with exact masks, sometimes behind rails. A typical animal is
  /// `animal_pixels` long.
  [[nodiscard]] Scene generated(cv::Size size, double animal_pixels, Random& random) const;

 private:
  struct Source {
    int photo = 0;
    int subject = 0;
  };

  [[nodiscard]] Source pick(Random& random) const;
  [[nodiscard]] Scene mosaic(cv::Size size, double animal_pixels, Random& random) const;
  [[nodiscard]] Scene herd(cv::Size size, double animal_pixels, Random& random) const;

  std::vector<Photo> photos_;
  /// Subjects large enough to cut out, by class, and each class's chance of being picked.
  std::vector<std::vector<Source>> classes_;
  std::vector<double> class_weights_;
};

}  // namespace herdmask::learn
