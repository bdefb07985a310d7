#include "engine/encoding.h"

#include <algorithm>
#include <cmath>

#include <ATen/ops/from_blob.h>
#include <opencv2/imgproc.hpp>

namespace herdmask {

Encoding::Encoding(const Networks& networks, const Image& image, cv::Rect view, cv::Size input_size)
    : image_size(image.size()), view(view) {
  const cv::Mat input = resized(image(view), input_size);
  features =
      networks.encoder(at::from_blob(input.data, {input.rows, input.cols, 3},
                                     {static_cast<std::int64_t>(input.step), 3, 1}, at::kByte));
}

sam2::Point Encoding::point(cv::Point2f in_image, sam2::Point::Kind kind) const {
  return {(in_image.x - view.x) / view.width, (in_image.y - view.y) / view.height, kind};
}

sam2::Region Encoding::region_round(cv::Rect2f in_image, float margin) const {
  const auto span = [margin](float from, float to, float extent, std::int64_t grid) {
    const auto first =
        std::clamp<std::int64_t>(cvFloor(from / extent * grid - margin), 0, grid - 1);
    const auto last =
        std::clamp<std::int64_t>(cvCeil(to / extent * grid + margin), first + 1, grid);
    return std::pair{first, last - first};
  };
  sam2::Region region = features.whole();
  const cv::Rect2f box = in_image - cv::Point2f(view.tl());
  std::tie(region.x, region.width) = span(box.x, box.br().x, view.width, region.grid_width);
  std::tie(region.y, region.height) = span(box.y, box.br().y, view.height, region.grid_height);
  return region;
}

cv::Rect2f Encoding::in_image(const sam2::Region& region) const {
  const float across = static_cast<float>(view.width) / region.grid_width;
  const float down = static_cast<float>(view.height) / region.grid_height;
  return {view.x + region.x * across, view.y + region.y * down, region.width * across,
          region.height * down};
}

cv::Mat1f Encoding::coverage(const Mask& mask, const sam2::Region& region, int cells) const {
  const cv::Rect2f area = in_image(region);
  const cv::Rect pixels(cv::Point(area.tl()), cv::Point(area.br()));
  cv::Mat1f shares;
  resized(mask.crop({pixels.x, pixels.y, std::max(pixels.width, 1), std::max(pixels.height, 1)}),
          cv::Size(region.width * cells, region.height * cells))
      .convertTo(shares, CV_32F, 1.0 / 255);
  return shares;
}

cv::Size input_size_for(cv::Size2f size, double pixels) {
  // Past this, a strip is stretched: the encoder needs some height to see anything.
  constexpr double longest = 8;
  const double tiles = pixels / (sam2::tile_pixels * sam2::tile_pixels);
  const double aspect = std::clamp<double>(size.width / size.height, 1 / longest, longest);
  const auto side = [&](double ratio) {
    return std::max(1, cvRound(std::sqrt(tiles * ratio))) * sam2::tile_pixels;
  };
  return {side(aspect), side(1 / aspect)};
}

cv::Mat resized(cv::Mat pixels, cv::Size size) {
  // Halving is fast, where area averaging by any other ratio is not.
  while (pixels.cols >= 2 * size.width || pixels.rows >= 2 * size.height) {
    const auto halve = [](int from, int to) { return from >= 2 * to ? (from + 1) / 2 : from; };
    cv::resize(pixels, pixels, {halve(pixels.cols, size.width), halve(pixels.rows, size.height)});
  }
  if (pixels.size() != size) cv::resize(pixels, pixels, size);
  return pixels;
}

Tensor as_tensor(const cv::Mat1f& map) {
  return at::from_blob(map.data, {map.rows, map.cols}, {static_cast<std::int64_t>(map.step1()), 1},
                       at::kFloat);
}

cv::Mat1f as_map(const Tensor& map) {
  return {static_cast<int>(map.size(0)), static_cast<int>(map.size(1)), map.data_ptr<float>(),
          map.stride(0) * sizeof(float)};
}

}  // namespace herdmask
