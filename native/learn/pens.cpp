#include "learn/pens.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "learn/scenes.h"

namespace herdmask::learn {
namespace {

constexpr int most_in_herd = 22;
constexpr double least_visible = 0.25;

void shade(Image& image, const cv::Mat1f& gain) {
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) image(y, x) *= gain(y, x);
  }
}

/// A dull colour, mottled at several scales.
Image material(cv::Size size, Random& random) {
  const double level = random.between(25, 235);
  const double tint = random.chance(0.7) ? 1.15 : 2;
  cv::Vec3b colour;
  for (int channel = 0; channel < 3; ++channel)
    colour[channel] = cv::saturate_cast<std::uint8_t>(level * random.scale(1 / tint, tint));
  Image image(size, colour);
  cv::Mat1f gain(size, 1);
  for (const double grain : {1.5, 5.0, 20.0, 90.0})
    gain += smooth_noise(size, grain * random.scale(0.7, 1.5), random) * random.scale(0.01, 0.15);
  shade(image, gain);
  return image;
}

void add_slats(Image& image, double pixels, Random& random) {
  const double angle = random.below(2) * CV_PI / 2 + random.between(-0.2, 0.2);
  const double spacing = std::max(4.0, pixels * random.scale(0.04, 0.2));
  const double gap = random.between(0.15, 0.4);
  const double darkness = random.between(0.2, 0.8);
  const cv::Point2d across = cv::Point2d(std::cos(angle), std::sin(angle)) / spacing;
  cv::Mat1f gain(image.size());
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) {
      const double phase = across.dot(cv::Point2d(x, y));
      gain(y, x) = phase - std::floor(phase) < gap ? darkness : 1;
    }
  }
  cv::GaussianBlur(gain, gain, {3, 3}, 0);
  shade(image, gain);
}

/// Where the next animal lies: mostly along its neighbour's flank, or else anywhere that is free.
Placement place_from_above(const Scene& scene, const std::vector<Placement>& others, double pixels,
                           double huddle, Random& random) {
  const cv::Size size = scene.ids.size();
  Placement placement{.pixels = pixels};
  for (int attempt = 0; attempt < 8; ++attempt) {
    placement.centre = {random.between(0, size.width), random.between(0, size.height)};
    placement.degrees = random.between(0, 360);
    if (!others.empty() && random.chance(huddle)) {
      const Placement& other = random.pick(others);
      const double angle = other.degrees * CV_PI / 180;
      const cv::Point2d along(std::cos(angle), std::sin(angle));
      const double aside = random.between(0.24, 0.4) * (random.chance(0.5) ? 1 : -1);
      placement.centre = other.centre + other.pixels * (along * random.between(-0.35, 0.35) +
                                                        cv::Point2d(-along.y, along.x) * aside);
      placement.degrees = other.degrees + random.below(2) * 180 + random.between(-18, 18);
    }
    const double angle = placement.degrees * CV_PI / 180;
    int covered = 0;
    for (const double step : {-0.3, -0.15, 0.0, 0.15, 0.3}) {
      const cv::Point at =
          placement.centre + cv::Point2d(std::cos(angle), std::sin(angle)) * step * pixels;
      if (cv::Rect({}, size).contains(at) && scene.ids(at) != 0) ++covered;
    }
    if (covered <= attempt / 6) return placement;
  }
  return {};
}

/// Animals that stand about, those further back higher up and smaller. The furthest comes first.
std::vector<Placement> places_from_the_side(cv::Size size, int count, double pixels, double huddle,
                                            Random& random) {
  std::vector<Placement> places;
  for (; count > 0; --count) {
    cv::Point2d centre(random.between(0, size.width), size.height * random.between(0.2, 0.9));
    if (!places.empty() && random.chance(huddle)) {
      centre = random.pick(places).centre +
               cv::Point2d(random.between(-0.9, 0.9), random.between(-0.3, 0.3)) * pixels;
    }
    const double nearness = std::clamp(0.55 + 0.8 * centre.y / size.height, 0.5, 1.4);
    places.push_back({.centre = centre,
                      .pixels = pixels * nearness * random.scale(0.75, 1.2),
                      .degrees = random.between(-10, 10)});
  }
  std::ranges::sort(places, {}, [](const Placement& place) { return place.centre.y; });
  return places;
}

}  // namespace

void add_floor(Scene& scene, double pixels, bool from_above, Random& random) {
  const cv::Size size = scene.ids.size();
  const auto margin = [&](int side, bool likely) {
    return random.chance(likely ? 0.85 : 0.25) ? cvRound(side * random.between(0, 0.4)) : 0;
  };
  const cv::Point first(from_above ? margin(size.width, false) : 0,
                        margin(size.height, !from_above));
  const cv::Rect floor(
      first, cv::Point(size.width - (from_above ? margin(size.width, false) : 0), size.height));
  Image image = material(floor.size(), random);
  if (from_above && random.chance(0.5)) add_slats(image, pixels, random);
  image.copyTo(scene.image(floor));
  scene.ids(floor) = 0;
}

Cutout fitting(Random& random) {
  const cv::Size size(160, cvRound(160 * random.scale(0.08, 1)));
  Cutout thing{material(size, random), cv::Mat1b::zeros(size)};
  if (random.chance(0.25)) {
    cv::ellipse(thing.mask, {cv::Point2f(size / 2), size, 0}, 255, cv::FILLED);
  } else if (random.chance(0.5)) {
    thing.mask = 255;
  } else {
    std::vector<cv::Point> corners(7);
    for (cv::Point& corner : corners)
      corner = {random.below(size.width), random.below(size.height)};
    cv::convexHull(std::vector(corners), corners);
    cv::fillConvexPoly(thing.mask, corners, 255);
  }
  // Round things are darker toward their edges, as animals are.
  cv::Mat1f gain(size);
  const double roundness = random.between(0, 0.6);
  for (int y = 0; y < size.height; ++y)
    gain.row(y) = 1 - roundness * std::pow(2.0 * y / size.height - 1, 2);
  shade(thing.image, gain);
  return thing;
}

Cutout seen_from_above(const Cutout& animal, Random& random) {
  const cv::Moments mass = cv::moments(animal.mask, true);
  const int length = cvCeil(std::hypot(animal.mask.cols, animal.mask.rows));
  const View level{.size = {length, length},
                   .centre = {mass.m10 / mass.m00, mass.m01 / mass.m00},
                   .degrees = -90 / CV_PI * std::atan2(2 * mass.mu11, mass.mu20 - mass.mu02)};
  Cutout above{look(animal.image, level, cv::BORDER_REPLICATE),
               look(animal.mask, level, cv::BORDER_CONSTANT)};
  if (random.chance(0.5)) {
    // The half with the back, and its mirror image, make a body with two flanks and two ears.
    const int half = length / 2;
    cv::flip(above.image.rowRange(0, half), above.image.rowRange(half, 2 * half), 0);
    cv::flip(above.mask.rowRange(0, half), above.mask.rowRange(half, 2 * half), 0);
  }
  const cv::Rect box = cv::boundingRect(above.mask > 127);
  if (box.empty()) return animal;
  const double slim = std::min<double>(box.height, box.width * random.between(0.33, 0.55));
  const cv::Size size(box.width, cvCeil(slim));
  cv::resize(above.image(box), above.image, size, 0, 0, cv::INTER_AREA);
  cv::resize(above.mask(box), above.mask, size, 0, 0, cv::INTER_AREA);
  return above;
}

void add_herd(Scene& scene, std::span<const Cutout> members, double pixels, bool from_above,
              Random& random) {
  const cv::Size size = scene.ids.size();
  const double room = size.area() / (pixels * pixels) * (from_above ? 2.2 : 1.5);
  const int count = 1 + random.below(std::clamp(cvRound(room), 3, most_in_herd));
  const double huddle = random.between(0.3, 0.95);
  const Coat coat = random_coat(random);
  const auto earlier = subjects_of(scene.ids);
  int id = earlier.empty() ? 0 : earlier.back().id;

  std::vector<Placement> places;
  if (!from_above) places = places_from_the_side(size, count, pixels, huddle, random);
  std::map<int, int> full_areas;
  for (int index = 0; index < count && id + 1 < void_id; ++index) {
    Placement place = from_above ? place_from_above(scene, places, pixels * random.scale(0.8, 1.2),
                                                    huddle, random)
                                 : places[index];
    if (place.pixels == 0) continue;
    if (from_above) places.push_back(place);
    place.id = ++id;
    place.coat = random.chance(0.8) ? coat : random_coat(random);
    paste(scene, random.pick(members), place, random);
    full_areas[id] = cv::countNonZero(scene.ids == id);
  }
  for (const Photo::Subject& left : subjects_of(scene.ids)) {
    if (left.area >= least_visible * std::max<double>(full_areas[left.id], 0.15 * pixels * pixels))
      continue;
    scene.ids(left.box).setTo(void_id, scene.ids(left.box) == left.id);
  }
}

void light_unevenly(Image& image, Random& random) {
  cv::Mat1f gain = smooth_noise(image.size(), image.cols * random.between(0.3, 1), random);
  cv::exp(gain * random.between(0.1, 0.5) - 0.15, gain);
  shade(image, gain);
}

}  // namespace herdmask::learn
