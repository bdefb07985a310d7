// Runs the networks as SAM 2.1 is published, with no window, for comparison with transformers.
// Usage: sam2_probe MODEL PRECISION INPUT OUTPUT. See sam2_reference.py for both files' tensors.

#include <iostream>

#include <ATen/ops/stack.h>

#include "common/files.h"
#include "engine/animal_memory.h"
#include "jobs/load_model.h"

namespace herdmask {
namespace {

Encoding encode(const Networks& networks, const Tensor& rgb) {
  const Image image(rgb.size(0), rgb.size(1), static_cast<cv::Vec3b*>(rgb.data_ptr()));
  return {networks, image, {{}, image.size()}, image.size()};
}

/// The mask after each click, with the last one fed back.
Tensor click(const Networks& networks, const Tensor& rgb, const Tensor& clicks) {
  const Encoding encoding = encode(networks, rgb);
  std::vector<sam2::Point> points;
  std::vector<Tensor> masks;
  for (const Tensor& row : clicks.unbind()) {
    const auto values = row.accessor<float, 1>();
    points.push_back(encoding.point({values[0] + 0.5F, values[1] + 0.5F},
                                    static_cast<sam2::Point::Kind>(values[2])));
    const sam2::Decoded decoded = networks.decoder(encoding.features, encoding.features.whole(),
                                                   points, masks.empty() ? Tensor() : masks.back());
    masks.push_back(decoded.logits[masks.empty() ? decoded.best_reading() : decoded.steady_mask()]);
  }
  return at::stack(masks);
}

Tensor track(const Networks& networks, const Tensor& frames, const Tensor& seed) {
  AnimalMemory memory{.recent_frames = 6};
  std::vector<Tensor> masks;
  for (const Tensor& rgb : frames.unbind()) {
    const Encoding encoding = encode(networks, rgb);
    const sam2::Region whole = encoding.features.whole();
    if (memory.labelled.empty()) {
      const cv::Mat1b pixels(encoding.image_size.height, encoding.image_size.width,
                             seed.data_ptr<std::uint8_t>());
      memory.label(networks, encoding, whole, Mask(encoding.image_size, pixels));
    } else {
      const Sighting sighting = memory.look(networks, encoding, whole).front();
      memory.remember(networks, encoding, whole, sighting);
      masks.push_back(as_tensor(sighting.map.logits).clone());
    }
  }
  return at::stack(masks);
}

void probe(const std::vector<std::string>& arguments) {
  const auto model = load_model({.model = arguments.at(1), .precision = arguments.at(2)}, {});
  const auto input = TensorFile::parse(read_file(arguments.at(3)), arguments.at(3)).tensors;
  const Tensor logits = input.contains("seed")
                            ? track(model->networks(), input.at("frames"), input.at("seed"))
                            : click(model->networks(), input.at("frames")[0], input.at("clicks"));
  write_file(arguments.at(4), TensorFile{.tensors = {{"logits", logits}}}.serialize());
}

}  // namespace
}  // namespace herdmask

int main(int count, char** arguments) {
  try {
    herdmask::probe({arguments, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
