// What the segmenter promises whatever its weights are, so here they are random.

#include "engine/segmenter.h"

#include <algorithm>

#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "engine/embedding.h"
#include "engine/encoding.h"
#include "engine/outline.h"
#include "engine/saved_version.h"
#include "engine/small_networks.h"
#include "engine/tiny_sam.h"
#include "engine/turns.h"

namespace herdmask {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const std::shared_ptr<const Model>& tiny_model() {
  static const auto model = load_tiny_sam(tiny_sam_weights().serialize());
  return model;
}

Image noise(cv::Size size) {
  Image image(size);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

/// On different pixels, the first positive.
std::vector<Click> random_clicks(cv::Size size, int count, cv::RNG& random) {
  std::vector<Click> clicks;
  while (std::ssize(clicks) < std::min(count, size.area())) {
    const Click click{
        {random.uniform(0.0F, 1.0F * size.width), random.uniform(0.0F, 1.0F * size.height)},
        clicks.empty() || random.uniform(0, 2) == 1};
    if (std::ranges::none_of(
            clicks, [&](const Click& other) { return other.pixel(size) == click.pixel(size); })) {
      clicks.push_back(click);
    }
  }
  return clicks;
}

TEST(SavedWork, KeepsItsKeysWhenTheBuiltInRefinerChanges) {
  const std::string sam = tiny_model()->version().substr(0, tiny_model()->version().find('+'));
  const auto built_in = tiny_model()->with_refiner(shipped_refiner(), "default");
  EXPECT_EQ(version_in_saved_work(*built_in), sam + "+0a1076");
  const auto own = tiny_model()->with_refiner(shipped_refiner(), "farm.safetensors");
  EXPECT_EQ(version_in_saved_work(*own), own->version());
}

TEST(Segmenter, EveryClickIsObeyedOnAnyShapeOfImage) {
  Segmenter segmenter(tiny_model());
  cv::RNG random(2);
  for (const cv::Size size : {cv::Size(1, 1), {2, 3}, {1, 400}, {3000, 5}, {97, 61}, {640, 480}}) {
    const Prompt prompt{random_clicks(size, 8, random)};
    const Mask mask = segmenter.segment(*segmenter.embed(noise(size)), prompt).mask;
    ASSERT_EQ(mask.image_size(), size);
    for (const Click& click : prompt.clicks)
      EXPECT_EQ(mask.contains(click.pixel(size)), click.positive) << size;
  }
}

TEST(Segmenter, NeitherTheCacheNorTheOrderOfKindsChangesAResult) {
  const Image image = noise({200, 150});
  cv::RNG random(3);
  const std::vector<Click> clicks = random_clicks(image.size(), 7, random);
  Segmenter warm(tiny_model());
  Segmentation built_up;
  for (auto end = clicks.begin(); end++ != clicks.end();) {
    built_up = warm.segment(*warm.embed(image), {{clicks.begin(), end}});
  }

  Prompt by_kind{clicks};
  std::ranges::stable_partition(by_kind.clicks, [](const Click& click) { return !click.positive; });
  ASSERT_NE(by_kind.clicks, clicks);
  Segmenter uncached(tiny_model(), {.cache_bytes = 0});
  const Segmentation at_once = uncached.segment(*uncached.embed(image), by_kind);
  EXPECT_EQ(at_once.mask, built_up.mask);
  EXPECT_EQ(at_once.score, built_up.score);
}

TEST(Segmenter, ImagesAreCachedByContent) {
  Segmenter segmenter(tiny_model());
  const Image image = noise({60, 40});
  const auto first = segmenter.embed(image);
  EXPECT_EQ(segmenter.embed(image.clone()), first);
  EXPECT_NE(segmenter.embed(image.reshape(3, 60)), first);
}

TEST(Segmenter, NegativeClicksAloneGiveNothing) {
  Segmenter segmenter(tiny_model());
  EXPECT_TRUE(
      segmenter.segment(*segmenter.embed(noise({60, 40})), {{{{5, 5}, false}}}).mask.empty());
}

TEST(Turns, ALateSmallCorrectionAsksTheDecoderOnlyAboutALargeAnimal) {
  const Networks& networks = tiny_model()->networks();
  networks.enter();
  const Encoding encoding = encode_whole(networks, noise({400, 400}));
  const auto third_turn = [&](float length) {
    const cv::Rect2f animal(200 - length / 2, 200 - length / 2, length, length);
    const LogitMap outline{cv::Mat1f(32, 32, 1.0F), animal};
    const Plan last{std::make_shared<Proposal>(Proposal{outline}),
                    window_round(animal, encoding.image_size)};
    const Asked asked{.clicks = {{{200, 200}}, {{210, 200}}, {{animal.x - 1, 200}}}};
    return plan_next_turn(networks, encoding, asked, last, outline);
  };
  EXPECT_FALSE(third_turn(80).proposed);
  EXPECT_TRUE(third_turn(240).proposed);
  EXPECT_FALSE(third_turn(240).anywhere);
}

TEST(LogitMap, TidyingDropsSpecksButKeepsPiecesAndWhatWasClicked) {
  LogitMap map{cv::Mat1f(100, 100, -5), {0, 0, 100, 100}};
  map.logits(cv::Rect(10, 10, 50, 50)) = 5;
  map.logits(cv::Rect(65, 10, 6, 20)) = 5;  // Beyond a rail.
  map.logits(90, 90) = map.logits(90, 10) = 5;
  map.logits(30, 30) = map.logits(40, 40) = -5;
  map.tidy(std::vector<Click>{{{10.5, 90.5}, true}, {{40.5, 40.5}, false}});
  const Mask mask = map.mask({100, 100});
  EXPECT_EQ(mask.area(), 50 * 50 + 6 * 20 + 1 - 1);
  EXPECT_TRUE(mask.contains({10, 90}) && mask.contains({30, 30}));
}

TEST(Encoding, AMaskComesBackToItsPlaceThroughAnyView) {
  cv::RNG random(4);
  const Image image = noise({900, 500});
  for (int round = 0; round < 10; ++round) {
    const cv::Rect view(random.uniform(0, 200), random.uniform(0, 100), random.uniform(400, 700),
                        random.uniform(300, 400));
    const Encoding encoding(tiny_model()->networks(), image, view,
                            input_size_for(view.size(), 400 * 400));
    const cv::Rect box(view.x + random.uniform(10, 200), view.y + random.uniform(10, 100), 150,
                       150);
    const sam2::Region region = encoding.region_round(box, 1);
    const cv::Mat1f shares =
        encoding.coverage(Mask(image.size(), cv::Mat1b(box.size(), 1), box.tl()), region, 16);
    const cv::Rect back =
        LogitMap{shares - 0.5, encoding.in_image(region)}.mask(image.size()).box();
    EXPECT_LE(cv::norm(back.tl() - box.tl()) + cv::norm(back.br() - box.br()), 3) << box << back;
  }
}

TEST(Model, NamesWhatIsWrongWithAWeightFile) {
  const auto refused = [](const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { load_tiny_sam(bytes); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  TensorFile file = tiny_sam_weights();
  const std::string whole = file.serialize();
  refused(whole.substr(0, whole.size() / 2), "cut short");
  refused(whole.substr(0, 100), "cut short");
  refused("", "not a whole safetensors file");
  refused("<html>Please log in</html>", "not a whole safetensors file");
  refused(std::string(whole).replace(20, 1, "\"\""), "header is damaged");
  file.tensors.at("no_memory_embedding").fill_(NAN);
  refused(file.serialize(), "not numbers");
  file.tensors.erase("no_memory_embedding");
  refused(file.serialize(), "lacks 'no_memory_embedding'");
}

}  // namespace
}  // namespace herdmask
