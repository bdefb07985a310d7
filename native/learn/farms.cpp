#include "learn/farms.h"

#include <algorithm>
#include <map>

#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "learn/pens.h"

namespace herdmask::learn {
namespace {

constexpr int least_cutout_area = 1800;
constexpr double longest_cutout = 320;
constexpr std::size_t most_cutouts = 600;  ///< Of a label, and of all the clutter.

Cutout reduced(Cutout cutout) {
  const double scale = longest_cutout / std::max(cutout.mask.cols, cutout.mask.rows);
  if (scale >= 1) return cutout;
  const cv::Size size(cvCeil(cutout.mask.cols * scale), cvCeil(cutout.mask.rows * scale));
  cv::resize(cutout.image, cutout.image, size, 0, 0, cv::INTER_AREA);
  cv::resize(cutout.mask, cutout.mask, size, 0, 0, cv::INTER_NEAREST_EXACT);
  return cutout;
}

/// One of the groups, the larger ones more often but not in proportion.
template <class Group>
const Group& pick_group(const std::vector<Group>& groups, Random& random) {
  std::vector<double> weights(groups.size());
  std::ranges::transform(groups, weights.begin(),
                         [](const Group& group) { return std::pow(group.size(), 0.85); });
  return groups[std::discrete_distribution<int>(weights.begin(), weights.end())(random.engine())];
}

}  // namespace

FarmMaker::FarmMaker(std::span<const Photo> photos, std::set<std::string> animals)
    : animals_(std::move(animals)) {
  std::map<std::string, std::vector<const Photo*>> photos_by_label;
  std::map<std::string, std::vector<Cutout>> cutouts_by_label;
  for (const Photo& photo : photos) {
    const auto& subjects = photo.subjects();
    const auto animal = std::ranges::find_if(subjects, [&](auto& one) { return is_animal(one); });
    (animal == subjects.end() ? without_ : photos_by_label[animal->label]).push_back(&photo);
    const cv::Rect inner({2, 2}, photo.size() - cv::Size(4, 4));
    Scene scene;
    for (const Photo::Subject& subject : subjects) {
      if (subject.area < least_cutout_area || (subject.box & inner) != subject.box) continue;
      auto& cutouts = is_animal(subject) ? cutouts_by_label[subject.label] : clutter_;
      if (cutouts.size() == most_cutouts) continue;
      if (scene.ids.empty()) scene = photo.scene();
      cutouts.push_back(reduced(cut_out(scene, subject.id)));
    }
  }
  if (photos_by_label.empty())
    throw InputError("Nothing in the data has one of the animals' labels");
  for (auto& [label, group] : photos_by_label) with_animals_.push_back(std::move(group));
  for (auto& [label, group] : cutouts_by_label) breeds_.push_back(std::move(group));
}

bool FarmMaker::is_animal(const Photo::Subject& subject) const {
  return animals_.empty() || animals_.contains(subject.label);
}

const Photo& FarmMaker::any_photo(double chance_of_animals, Random& random) const {
  const bool animals = without_.empty() || random.chance(chance_of_animals);
  return *random.pick(animals ? pick_group(with_animals_, random) : without_);
}

Scene FarmMaker::view_of(const Photo& photo, cv::Size size, double most_zoom,
                         Random& random) const {
  Scene whole = photo.scene();
  cv::Mat1b kept(1, 256, std::uint8_t{0});
  kept(void_id) = void_id;
  cv::Point2d centre(random.between(0, photo.size().width), random.between(0, photo.size().height));
  for (const Photo::Subject& subject : photo.subjects()) {
    if (!is_animal(subject)) continue;
    if (random.chance(0.7)) centre = (subject.box.tl() + subject.box.br()) / 2;
    kept(subject.id) = subject.id;
  }
  cv::LUT(whole.ids, kept, whole.ids);
  const View view{.size = size,
                  .centre = centre,
                  .zoom = zoom_to_cover(size, photo.size()) * random.scale(0.8, most_zoom),
                  .degrees = random.chance(0.2) ? random.between(0, 360) : random.between(-8, 8),
                  .stretch = random.scale(0.85, 1.18),
                  .mirrored = random.chance(0.5),
                  .outside_id = cv::countNonZero(kept) > 1 ? void_id : std::uint8_t{0}};
  return look(whole, kept_inside(view, photo.size()));
}

Scene FarmMaker::photographed(cv::Size size, Random& random) const {
  Scene scene = view_of(any_photo(0.8, random), size, 1.3, random);
  scene.image = degrade(relight(scene.image, 0.5, random), random);
  return scene;
}

Scene FarmMaker::generated(cv::Size size, Random& random) const {
  Scene scene;
  if (breeds_.empty() || random.chance(0.25)) {
    const double side = std::min(size.width, size.height) / random.between(1.5, 3.5);
    scene =
        mosaic(size, {cvRound(size.width / side), cvRound(size.height / side)},
               [&](cv::Size part) { return view_of(any_photo(0.8, random), part, 1.2, random); });
  } else {
    scene = herd(size, random);
  }
  if (random.chance(0.4)) light_unevenly(scene.image, random);
  scene.image = degrade(relight(scene.image, 0.6, random), random);
  return scene;
}

Scene FarmMaker::herd(cv::Size size, Random& random) const {
  const double pixels = std::sqrt(size.area()) * random.scale(0.13, 0.62);
  const bool from_above = random.chance(0.5);
  Scene scene = view_of(any_photo(0.15, random), size, 3, random);
  if (random.chance(from_above ? 0.7 : 0.4)) add_floor(scene, pixels, from_above, random);

  // Other things are pasted in the same way, or a pasted edge would be all that is learned.
  for (int count = random.below(7); count > 0; --count) {
    const bool plain = clutter_.empty() || random.chance(0.4);
    const Cutout thing = plain ? fitting(random) : random.pick(clutter_);
    paste(scene, thing,
          {.centre = {random.between(0, size.width), random.between(0, size.height)},
           .pixels = pixels * random.scale(0.4, 1.6),
           .degrees = from_above || plain ? random.between(0, 360) : random.between(-12, 12),
           .coat = random_coat(random)},
          random);
  }

  const std::vector<Cutout>& breed = pick_group(breeds_, random);
  std::vector<Cutout> members;
  for (int kinds = 2 + random.below(6); kinds > 0; --kinds) {
    const Cutout& animal = random.pick(breed);
    members.push_back(from_above ? seen_from_above(animal, random) : animal);
  }
  add_herd(scene, members, pixels, from_above, random);
  if (random.chance(0.12)) add_rails(scene, pixels, random);
  return scene;
}

}  // namespace herdmask::learn
