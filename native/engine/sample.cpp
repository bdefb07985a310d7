#include "engine/sample.h"

#include <algorithm>
#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <opencv2/imgproc.hpp>

#include "learn/fcn_loss.h"

namespace herdmask {
namespace {

constexpr double most_zoom = 1.35;
constexpr double turned_share = 0.35;

Tensor as_batch(const Tensor& raster) { return raster.unsqueeze(0).permute({0, 3, 1, 2}); }

}  // namespace

Seen Seen::of(const Encoding& encoding) {
  return {
      encoding.image_size,
      encoding.view,
      {as_batch(sam2::to_raster(encoding.features.middle, 1)), as_batch(encoding.features.coarse)}};
}

Seen Seen::of(const Image& image, cv::Rect view, cv::Size input_size) {
  const cv::Mat input = resized(image(view), input_size);
  const Tensor pixels = at::from_blob(input.data, {input.rows, input.cols, 3},
                                      {static_cast<std::int64_t>(input.step), 3, 1}, at::kByte);
  return {image.size(), view, {as_batch(pixels.clone())}};
}

cv::Size Seen::input_size() const {
  const cv::Size cells(inputs.back().size(3), inputs.back().size(2));
  return has_pixels() ? cells : cells * static_cast<int>(fcn::token_pixels);
}

cv::Mat1b Truth::ids(cv::Rect view, cv::Size grid) const {
  cv::Mat1b painted = cv::Mat1b::zeros(grid);
  const cv::Point2d step(1.0 * view.width / grid.width, 1.0 * view.height / grid.height);
  const auto paint = [&](const Mask& mask, std::size_t id) {
    const cv::Rect box = (mask.box() & view) - view.tl();
    const int right = std::min(grid.width, cvCeil(box.br().x / step.x));
    const int bottom = std::min(grid.height, cvCeil(box.br().y / step.y));
    for (int y = cvFloor(box.y / step.y); !box.empty() && y < bottom; ++y) {
      for (int x = cvFloor(box.x / step.x); x < right; ++x) {
        const cv::Point middle(cvFloor((x + 0.5) * step.x), cvFloor((y + 0.5) * step.y));
        if (mask.contains(view.tl() + middle))
          painted(y, x) = std::min<std::size_t>(id, learn::void_id);
      }
    }
  };
  paint(ignored, learn::void_id);
  for (std::size_t index = 0; index < animals.size(); ++index) paint(animals[index], index + 1);
  return painted;
}

Sample Sample::of(const Seen& seen, const Truth& truth) {
  return of(seen, truth.ids(seen.view, seen.input_size() / fcn::id_pixels), truth.classes);
}

Sample Sample::of(const Seen& seen, const cv::Mat1b& ids, std::span<const int> classes) {
  cv::Mat1b cells;
  cv::resize(ids, cells, seen.input_size() / fcn::id_pixels, 0, 0, cv::INTER_NEAREST_EXACT);
  Sample sample{seen.inputs, fcn::Targets::of(cells, classes, seen.has_pixels() ? 4 : 8)};
  for (Tensor& input : sample.inputs)
    input = input.to(at::kCPU, seen.has_pixels() ? at::kByte : at::kBFloat16);
  return sample;
}

learn::Scene augmented_scene(const Image& image, const Truth& truth, double scale, cv::Size size,
                             bool strong, learn::Random& random) {
  const cv::Rect whole({}, image.size());
  // Mostly on an animal, but the rest of the picture has to be learned too.
  const bool on_animal = !truth.animals.empty() && random.chance(0.75);
  const cv::Rect box = on_animal ? random.pick(truth.animals).box() : whole;
  const bool turned = random.chance(strong ? 2 * turned_share : turned_share);
  learn::View view{.size = size,
                   .centre = {random.between(box.x, box.br().x), random.between(box.y, box.br().y)},
                   .zoom = scale * random.scale(1 / most_zoom, most_zoom),
                   .degrees = turned ? random.between(-25, 25) : 0,
                   .mirrored = random.chance(0.5),
                   .outside_id = learn::void_id};
  view = kept_inside(view, image.size());

  // Only the part that shows is copied, so the cost does not follow the image's size.
  const int reach = cvCeil(std::hypot(size.width, size.height) / 2 / view.zoom) + 2;
  const cv::Rect part =
      cv::Rect(cv::Point(view.centre) - cv::Point(reach, reach), cv::Size(2 * reach, 2 * reach)) &
      whole;
  const double reduction = std::min(1.0, view.zoom);
  const cv::Size small(cvCeil(part.width * reduction), cvCeil(part.height * reduction));
  view.centre = (view.centre - cv::Point2d(part.tl())) * reduction;
  view.zoom /= reduction;
  learn::Scene scene = look({resized(image(part), small), truth.ids(part, small)}, view);
  scene.image = relight(scene.image, strong ? 1 : 0.6, random);
  if (strong || random.chance(0.3)) scene.image = degrade(scene.image, random);
  return scene;
}

learn::Lesson lesson_on(const fcn::Network& network, std::span<const Sample* const> batch,
                        const Runtime& runtime) {
  const auto joined = [&](const auto& part_of) {
    std::vector<Tensor> parts;
    for (const Sample* sample : batch) parts.push_back(part_of(*sample));
    return (parts.size() == 1 ? parts[0] : at::cat(parts)).to(runtime.device);
  };
  std::vector<Tensor> inputs;
  for (std::size_t index = 0; index < batch[0]->inputs.size(); ++index) {
    inputs.push_back(joined([&](const Sample& sample) { return sample.inputs[index]; }));
    if (runtime.careful().precision == Precision::float32)
      inputs.back() = inputs.back().to(at::kFloat);
  }
  const fcn::Targets targets{joined([](const Sample& sample) { return sample.targets.foreground; }),
                             joined([](const Sample& sample) { return sample.targets.tokens; })};
  return [&network, inputs, targets] { return learn::fcn_loss(network(inputs), targets); };
}

}  // namespace herdmask
