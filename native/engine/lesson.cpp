#include "engine/lesson.h"

#include <algorithm>
#include <cmath>

#include "common/limits.h"
#include "engine/view.h"
#include "geometry/id_map.h"

namespace herdmask {
namespace {

constexpr double most_picture_pixels = 1344 * 768;
/// Of an encoding, in tiles: about a megabyte.
const cv::Size most_tiles(21, 16);
const cv::Size augmented_size(384, 384);

cv::Mat1b painted(const Marks& marks, cv::Rect2f part, cv::Size size) {
  const cv::Size2f pixel(part.width / size.width, part.height / size.height);
  const auto pixels_of = [&](cv::Rect2f box) {
    box -= part.tl();
    return cv::Rect(
               cv::Point(cvFloor(box.x / pixel.width), cvFloor(box.y / pixel.height)),
               cv::Point(cvCeil(box.br().x / pixel.width), cvCeil(box.br().y / pixel.height))) &
           cv::Rect({}, size);
  };
  cv::Mat1b ids = cv::Mat1b::zeros(size);
  for (const cv::Rect2f box : marks.doubtful) ids(pixels_of(box)) = learn::void_id;
  for (std::size_t index = 0; index < marks.animals.size(); ++index) {
    const LogitMap& map = marks.animals[index].map;
    const cv::Rect box = pixels_of(map.area);
    if (box.empty()) continue;
    const cv::Rect2f area(part.x + box.x * pixel.width, part.y + box.y * pixel.height,
                          box.width * pixel.width, box.height * pixel.height);
    ids(box).setTo(index < limits::animals_per_frame ? index + 1 : learn::void_id,
                   map.sampled(area, box.size()) > 0);
  }
  return ids;
}

Truth truth_of(const cv::Mat1b& ids) {
  Truth truth{.ignored = Mask(ids.size())};
  for (Animal& animal : split_ids(cv::Mat1w(ids), 1)) {
    (animal.id == learn::void_id ? truth.ignored : truth.animals.emplace_back()) = animal.mask;
  }
  return truth;
}

}  // namespace

Lesson Lesson::of(const Image& image, cv::Rect part, const Marks& marks) {
  const double scale = std::min(1.0, std::sqrt(most_picture_pixels / part.area()));
  const cv::Size size(cvCeil(part.width * scale), cvCeil(part.height * scale));
  return {.ids = painted(marks, part, size), .picture = resized(image(part), size).clone()};
}

Lesson Lesson::of(const Encoding& encoding, cv::Point2f focus, const Marks& marks) {
  constexpr int tokens = sam2::tile_pixels / sam2::token_pixels;
  sam2::Region region = encoding.features.whole();
  const sam2::Region middle = encoding.region_round({focus, focus}, 0);
  const auto keep = [](std::int64_t at, std::int64_t grid, int most) {
    const std::int64_t length = std::min<std::int64_t>(grid, most * tokens);
    return std::pair{std::clamp<std::int64_t>(at - length / 2, 0, grid - length), length};
  };
  std::tie(region.x, region.width) = keep(middle.x, region.grid_width, most_tiles.width);
  std::tie(region.y, region.height) = keep(middle.y, region.grid_height, most_tiles.height);

  Lesson lesson{.ids = painted(marks, encoding.in_image(region),
                               cv::Size(region.width, region.height) * sam2::token_pixels)};
  for (const Tensor& map : Seen::of(encoding).inputs) {
    const std::int64_t cells = map.size(3) / region.grid_width;
    lesson.maps.push_back(map.narrow(2, region.y * cells, region.height * cells)
                              .narrow(3, region.x * cells, region.width * cells)
                              .clone(at::MemoryFormat::Contiguous));
  }
  return lesson;
}

std::vector<Sample> Lesson::samples(const OneShot& head, const Views& views,
                                    learn::Random random) const {
  Truth truth = truth_of(ids);
  if (truth.animals.empty()) return {};
  std::vector<Sample> samples;
  const auto add = [&](const Seen& seen) {
    if (samples.empty() && !others_are_background)
      truth = head.doubting_the_unlabelled(seen, std::move(truth));
    samples.push_back(Sample::of(seen, truth));
  };
  if (picture.empty()) {
    add({ids.size(), {{}, ids.size()}, {maps.begin(), maps.end()}});
    return samples;
  }

  std::vector<Whereabouts> places;
  places.reserve(truth.animals.size());
  for (const Mask& mask : truth.animals) places.push_back({mask.box(), side_of(mask.box())});
  std::vector<View> plain;
  if (views.far) plain.push_back(View::whole(ids.size(), usual_size(places)));
  if (views.close) plain.push_back(View::round(places, ids.size()));
  for (const View& view : plain) add(head.see(picture, view.area, view.input_size));
  const double scale = side_of({{}, plain.back().input_size}) / side_of(plain.back().area);
  for (int count = 0; count < views.augmented; ++count)
    samples.push_back(head.augmented(picture, truth, scale, augmented_size, views.strong, random));
  return samples;
}

}  // namespace herdmask
