#include "learn/scenes.h"

#include <algorithm>
#include <array>
#include <set>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "learn/collage.h"

namespace herdmask::learn {
namespace {

int length(const cv::Rect& box) { return std::max(box.width, box.height); }

cv::Point2d middle(const cv::Rect& box) {
  return {box.x + box.width / 2.0, box.y + box.height / 2.0};
}

/// General data sets hold mostly people and furniture, so their few animals are shown more often.
bool is_animal(const std::string& label) {
  static const std::set<std::string> animals = {"bear", "bird",    "cat",  "cattle", "cow",
                                                "dog",  "giraffe", "goat", "horse",  "elephant",
                                                "pig",  "sheep",   "zebra"};
  return animals.contains(label);
}

}  // namespace

std::vector<Photo::Subject> subjects_of(const cv::Mat1b& ids) {
  std::array<Photo::Subject, void_id> all{};
  for (int y = 0; y < ids.rows; ++y) {
    for (int x = 0; x < ids.cols;) {
      const int id = ids(y, x);
      const int start = x;
      while (x < ids.cols && ids(y, x) == id) ++x;
      if (id == 0 || id == void_id) continue;
      all[id].id = id;
      all[id].box |= cv::Rect(start, y, x - start, 1);
      all[id].area += x - start;
    }
  }
  std::vector<Photo::Subject> present;
  std::ranges::copy_if(all, std::back_inserter(present), [](auto& one) { return one.area > 0; });
  return present;
}

Scene mosaic(cv::Size size, cv::Size grid, const std::function<Scene(cv::Size)>& make_tile) {
  Scene scene{Image(size), cv::Mat1b(size)};
  int next_id = 1;
  for (int tile = 0; tile < grid.area(); ++tile) {
    const auto corner = [&](int offset) {
      return cv::Point((tile % grid.width + offset) * size.width / grid.width,
                       (tile / grid.width + offset) * size.height / grid.height);
    };
    const cv::Rect place(corner(0), corner(1));
    const Scene part = make_tile(place.size());
    part.image.copyTo(scene.image(place));
    cv::Mat1b renumbered(1, 256, void_id);
    renumbered(0) = 0;
    for (const auto& subject : subjects_of(part.ids)) {
      renumbered(subject.id) = next_id < void_id ? next_id++ : 0;
    }
    cv::LUT(part.ids, renumbered, scene.ids(place));
  }
  return scene;
}

Photo::Photo(const Scene& scene, const std::map<int, std::string>& labels)
    : size_(scene.image.size()), subjects_(subjects_of(scene.ids)) {
  cv::Mat3b blue_first;
  cv::cvtColor(scene.image, blue_first, cv::COLOR_RGB2BGR);
  cv::imencode(".jpg", blue_first, image_, {cv::IMWRITE_JPEG_QUALITY, 97});
  cv::imencode(".png", scene.ids, ids_);
  for (Subject& subject : subjects_) {
    if (labels.contains(subject.id)) subject.label = labels.at(subject.id);
  }
}

Scene Photo::scene() const {
  return {cv::imdecode(image_, cv::IMREAD_COLOR_RGB), cv::imdecode(ids_, cv::IMREAD_GRAYSCALE)};
}

SceneMaker::SceneMaker(std::vector<Photo> photos) : photos_(std::move(photos)) {
  std::erase_if(photos_, [](const Photo& photo) { return photo.subjects().empty(); });
  if (photos_.empty()) throw InputError("No animal is outlined in the training images");

  int largest = 0;
  for (const Photo& photo : photos_) {
    for (const auto& subject : photo.subjects()) largest = std::max(largest, subject.area);
  }
  std::map<std::string, std::vector<Source>> by_label;
  for (int photo = 0; photo < std::ssize(photos_); ++photo) {
    const auto& subjects = photos_[photo].subjects();
    const cv::Rect inner({2, 2}, photos_[photo].size() - cv::Size(4, 4));
    for (int index = 0; index < std::ssize(subjects); ++index) {
      const Photo::Subject& subject = subjects[index];
      if (subject.area < std::min(1500, largest)) continue;
      // One that the frame cuts off makes a poor cut-out, so whole ones are listed more often.
      const int copies = (subject.box & inner) == subject.box ? 4 : 1;
      auto& sources = by_label[subject.label];
      sources.insert(sources.end(), copies, {photo, index});
    }
  }
  for (auto& [label, sources] : by_label) {
    class_weights_.push_back(std::pow(sources.size(), 0.7) * (is_animal(label) ? 10 : 1));
    classes_.push_back(std::move(sources));
  }
}

std::size_t SceneMaker::subject_count() const {
  std::size_t count = 0;
  for (const Photo& photo : photos_) count += photo.subjects().size();
  return count;
}

SceneMaker::Source SceneMaker::pick(Random& random) const {
  std::discrete_distribution<int> which(class_weights_.begin(), class_weights_.end());
  return random.pick(classes_[which(random.engine())]);
}

Scene SceneMaker::varied(const Photo& photo, Random& random) const {
  const cv::Size size = photo.size();
  const View view{
      .size = size,
      .centre = {size.width * random.between(0.4, 0.6), size.height * random.between(0.4, 0.6)},
      .zoom = random.scale(1, 1.2),
      .degrees = random.between(-5, 5),
      .mirrored = random.chance(0.5)};
  Scene scene = look(photo.scene(), kept_inside(view, size));
  scene.image = relight(scene.image, 0.4, random);
  return scene;
}

Scene SceneMaker::generated(cv::Size size, double animal_pixels, Random& random) const {
  Scene scene =
      random.chance(0.5) ? mosaic(size, animal_pixels, random) : herd(size, animal_pixels, random);
  if (random.chance(0.08)) add_rails(scene, animal_pixels, random);
  scene.image = degrade(relight(scene.image, 0.6, random), random);
  return scene;
}

Scene SceneMaker::mosaic(cv::Size size, double animal_pixels, Random& random) const {
  const auto tiles = [&](int side) {
    return std::clamp(cvRound(side / animal_pixels / 1.7), 1, 4);
  };
  return learn::mosaic(size, {tiles(size.width), tiles(size.height)}, [&](cv::Size part) {
    const Source source = pick(random);
    const bool any_photo = random.chance(0.3);
    const Photo& photo = any_photo ? random.pick(photos_) : photos_[source.photo];
    const cv::Rect box =
        (any_photo ? random.pick(photo.subjects()) : photo.subjects()[source.subject]).box;
    const double wanted = std::min(animal_pixels * random.scale(0.7, 1.4) / length(box), 1.5);
    const View view{.size = part,
                    .centre = middle(box),
                    .zoom = std::max(wanted, 0.85 * zoom_to_cover(part, photo.size())),
                    .degrees = random.between(-12, 12),
                    .stretch = random.scale(0.8, 1.25),
                    .mirrored = random.chance(0.5)};
    Scene scene = look(photo.scene(), kept_inside(view, photo.size()));
    scene.image = relight(scene.image, 0.3, random);
    return scene;
  });
}

Scene SceneMaker::herd(cv::Size size, double animal_pixels, Random& random) const {
  const Photo& ground = random.pick(photos_);
  const View ground_view{
      .size = size,
      .centre = {random.between(0, ground.size().width), random.between(0, ground.size().height)},
      .zoom = random.scale(0.4, 1.5),
      .mirrored = random.chance(0.5)};
  Scene scene{
      look(ground.scene().image, kept_inside(ground_view, ground.size()), cv::BORDER_REFLECT),
      cv::Mat1b::zeros(size)};

  // A few animals, each shown several times: neighbours that look alike are the hard case.
  std::vector<Cutout> breed;
  for (int kinds = 1 + random.below(3); kinds > 0; --kinds) {
    const Source source = pick(random);
    const Photo& photo = photos_[source.photo];
    breed.push_back(cut_out(photo.scene(), photo.subjects()[source.subject].id));
  }
  const Coat coat = random_coat(random);
  const bool from_above = random.chance(0.3);
  const int room = cvCeil(size.area() / (animal_pixels * animal_pixels));
  cv::Point2d place;
  for (int id = 1, count = 2 + random.below(std::min(room + 1, 12)); id <= count; ++id) {
    place += cv::Point2d(random.between(-0.7, 0.7),
                         from_above ? random.between(-0.6, 0.6) : random.between(-0.1, 0.3)) *
             animal_pixels;
    const cv::Rect2d frame(0.1 * size.width, 0.1 * size.height, 0.8 * size.width,
                           0.8 * size.height);
    if (id == 1 || !frame.contains(place) || random.chance(0.2)) {
      place = {random.between(frame.x, frame.br().x), random.between(frame.y, frame.br().y)};
    }
    paste(scene, random.pick(breed),
          {.id = id,
           .centre = place,
           .pixels = animal_pixels * random.scale(0.75, 1.3),
           .degrees = from_above ? random.between(0, 360) : random.between(-12, 12),
           .coat = random.chance(0.75) ? coat : random_coat(random)},
          random);
  }
  return scene;
}

}  // namespace herdmask::learn
