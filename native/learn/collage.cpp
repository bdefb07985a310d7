#include "learn/collage.h"

#include <algorithm>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace herdmask::learn {
namespace {

/// `opacity` runs from 0 to 255.
void blend(const Image& over, const cv::Mat1b& opacity, Image under) {
  cv::Mat1f weight;
  opacity.convertTo(weight, CV_32F, 1 / 255.0);
  cv::blendLinear(over, under, weight, cv::Mat1f(1 - weight), under);
}

void repaint(Image& image, Coat coat, double pixels, Random& random) {
  if (coat == Coat::own) return;
  const Image dark = image * random.between(0.12, 0.45) + cv::Scalar::all(random.between(0, 20));
  if (coat == Coat::dark) {
    image = dark;
    return;
  }
  const double grain = std::max(2.0, pixels * random.between(0.12, 0.35));
  const cv::Mat1f field = smooth_noise(image.size(), grain, random) +
                          0.25 * smooth_noise(image.size(), std::max(2.0, grain / 4), random);
  cv::Mat1b patches;
  field.convertTo(patches, CV_8U, 60 * grain, 60 * grain * random.between(-0.3, 0.8));
  image = image * random.between(0.7, 1) + cv::Scalar::all(random.between(20, 90));
  blend(dark, patches, image);
}

/// Gives a new pose to an animal that is pasted many times.
void bend(Cutout& animal, double pixels, Random& random) {
  const cv::Size size = animal.mask.size();
  const double reach = pixels * random.between(0, 0.035);
  cv::Mat1f from_x = smooth_noise(size, std::max(2.0, pixels / 2.5), random) * reach;
  cv::Mat1f from_y = smooth_noise(size, std::max(2.0, pixels / 2.5), random) * reach;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      from_x(y, x) += x;
      from_y(y, x) += y;
    }
  }
  Cutout bent;
  cv::remap(animal.image, bent.image, from_x, from_y, cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  cv::remap(animal.mask, bent.mask, from_x, from_y, cv::INTER_LINEAR);
  animal = bent;
}

}  // namespace

Cutout cut_out(const Scene& scene, int id) {
  const cv::Mat1b mask = scene.ids == id;
  const cv::Rect box = cv::boundingRect(mask);
  Cutout animal{scene.image(box).clone(), mask(box).clone()};
  // Outlines take in a rim of the old background, which would give the pasted edge away.
  cv::Mat1b core;
  cv::erode(animal.mask, core, {}, {-1, -1}, 1 + std::max(box.width, box.height) / 300,
            cv::BORDER_CONSTANT, 0);
  if (cv::countNonZero(core) > 0) animal.mask = core;
  return animal;
}

Coat random_coat(Random& random) {
  if (random.chance(0.55)) return Coat::own;
  return random.chance(0.5) ? Coat::dark : Coat::piebald;
}

void paste(Scene& scene, const Cutout& animal, const Placement& placement, Random& random) {
  const cv::Size own = animal.mask.size();
  const int side = cvCeil(placement.pixels * 1.6) + 4;
  const cv::Rect whole(cv::Point(placement.centre) - cv::Point(side, side) / 2,
                       cv::Size(side, side));
  const cv::Rect place = whole & cv::Rect({}, scene.ids.size());
  if (place.empty()) return;

  const View view{.size = whole.size(),
                  .centre = {own.width / 2.0, own.height / 2.0},
                  .zoom = placement.pixels / std::max(own.width, own.height),
                  .degrees = placement.degrees,
                  .stretch = random.scale(0.75, 1.33),
                  .mirrored = random.chance(0.5)};
  Cutout posed{look(animal.image, view, cv::BORDER_REPLICATE),
               look(animal.mask, view, cv::BORDER_CONSTANT)};
  bend(posed, placement.pixels, random);
  posed = {relight(posed.image(place - whole.tl()), 0.3, random),
           posed.mask(place - whole.tl()).clone()};
  repaint(posed.image, placement.coat, placement.pixels, random);

  if (random.chance(0.5)) {
    const cv::Matx23d cast(1, 0, placement.pixels * random.between(-0.1, 0.1), 0, 1,
                           placement.pixels * random.between(-0.03, 0.12));
    cv::Mat1b shadow;
    cv::warpAffine(posed.mask, shadow, cast, place.size());
    const int softness = 1 + cvRound(placement.pixels * random.between(0.02, 0.15));
    cv::blur(shadow, shadow, {softness, softness});
    blend(Image::zeros(place.size()), shadow * random.between(0.2, 0.7), scene.image(place));
  }
  scene.ids(place).setTo(placement.id, posed.mask > 127);
  cv::GaussianBlur(posed.mask, posed.mask, {}, random.between(0.3, 0.9));
  blend(posed.image, posed.mask, scene.image(place));
}

void add_rails(Scene& scene, double animal_pixels, Random& random) {
  const cv::Size size = scene.ids.size();
  const double angle = random.below(2) * CV_PI / 2 + random.between(-0.3, 0.3);
  const cv::Point2d along(std::cos(angle), std::sin(angle));
  const cv::Point2d across(-along.y, along.x);
  const double reach = size.width + size.height;
  const double spacing = std::max(8.0, animal_pixels * random.between(0.25, 0.9));
  const int thickness = 1 + cvRound(animal_pixels * random.between(0.01, 0.05));
  cv::Mat1b bars = cv::Mat1b::zeros(size);
  for (int bar = cvCeil(-reach / spacing); bar * spacing < reach; ++bar) {
    const cv::Point2d through = across * (bar * spacing);
    cv::line(bars, through - along * reach, through + along * reach, 255, thickness, cv::LINE_AA);
  }
  const Image metal(size, cv::Vec3b::all(30 + random.below(200)));
  blend(relight(metal, 1, random), bars, scene.image);
  scene.ids.setTo(0, bars > 127);
}

}  // namespace herdmask::learn
