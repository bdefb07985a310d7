#include <array>

#include <gtest/gtest.h>

#include "engine/animal_memory.h"
#include "engine/tiny_sam.h"

namespace herdmask {
namespace {

/// Logits from a click and a mask, and then from memory, in a window of an oblong input.
std::array<cv::Mat1f, 2> through_every_network(const Runtime& runtime) {
  const Networks networks(runtime, Weights(tiny_sam_weights(), "tiny"),
                          sam2::Config::parse(tiny_sam_config, "tiny"));
  Image image(160, 288);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  const Encoding encoding(networks, image, {{}, image.size()}, image.size());
  const Mask mask(image.size(), cv::Mat1b(50, 70, 1), {100, 40});
  const sam2::Region region = encoding.region_round(mask.box(), 1);

  const std::array click{encoding.point({120, 60}, sam2::Point::positive)};
  const cv::Mat1f prior = encoding.coverage(mask, region, sam2::token_logits);
  const sam2::Decoded clicked =
      networks.decoder(encoding.features, region, click, as_tensor(prior));
  AnimalMemory memory;
  memory.label(networks, encoding, region, mask);
  return {as_map(clicked.logits[0]).clone(),
          memory.look(networks, encoding, region).front().map.logits};
}

// LibTorch's operators are also what runs on CUDA.
TEST(Networks, GiveTheSameOnTheTunedKernelsAsOnLibTorchs) {
  const auto expected = through_every_network(Runtime{});
  const auto actual = through_every_network(Runtime::choose("cpu", "float32", 2));
  for (const int part : {0, 1}) {
    EXPECT_LT(cv::norm(actual[part], expected[part], cv::NORM_L2 | cv::NORM_RELATIVE), 1e-3);
  }
}

}  // namespace
}  // namespace herdmask
