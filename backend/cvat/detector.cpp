#include "cvat/detector.h"

#include <iterator>
#include <vector>

#include <fmt/ranges.h>

#include "formats/json.h"
#include "geometry/polygon.h"

namespace herdmask::cvat {
namespace {

/// CVAT keeps the mask or the polygon, as its user asks. This mask is pixels, and not run lengths.
void append_animal(std::string& json, const FoundAnimal& animal) {
  const auto out = std::back_inserter(json);
  fmt::format_to(out, R"({{"label":{},"type":"mask","confidence":"{:.3f}","points":[)",
                 json_string(animal.label), animal.score);
  for (const auto& [x, y] : to_single_ring(animal.mask)) fmt::format_to(out, "{},{},", x, y);
  json.back() = ']';

  json += R"(,"mask":[)";
  const cv::Mat1b& pixels = animal.mask.pixels();
  json.append(2 * pixels.total(), ',');
  char* digits = &json[json.size() - 2 * pixels.total()];
  for (std::size_t i = 0; i < pixels.total(); ++i) {
    digits[2 * i] = static_cast<char>('0' + (pixels.data[i] & 1));
  }
  const cv::Rect box = animal.mask.box();
  fmt::format_to(out, "{},{},{},{}]}}", box.x, box.y, box.br().x - 1, box.br().y - 1);
}

}  // namespace

std::string detector_spec(Inference& inference) {
  // CVAT's page shows nothing until it has the list of models, so a download is not waited for.
  if (inference.status().stage == Inference::Status::Stage::loading) {
    inference.await_model(std::chrono::seconds(1));
  }
  const std::optional<Finder> finder = inference.status().finder;
  std::vector<std::string> labels;
  for (const std::string& name : finder ? finder->labels() : std::vector{std::string(any_animal)}) {
    labels.push_back(fmt::format(R"({{"name":{},"type":"mask"}})", json_string(name)));
  }
  return fmt::format("[{}]", fmt::join(labels, ","));
}

http::Response detect(Inference& inference, const http::JsonView& call) {
  const double threshold = call["threshold"].number_or(0);
  const Picture picture = picture_from_base64(call["image"]);
  const Found found = inference.find(picture, inference.finder());
  std::string json = "[";
  for (const FoundAnimal& animal : found.animals) {
    if (animal.score < threshold) continue;
    if (json.size() > 1) json += ',';
    append_animal(json, animal);
  }
  json += ']';
  return with_engine_time(http::json_response(std::move(json)), found.engine_time);
}

}  // namespace herdmask::cvat
