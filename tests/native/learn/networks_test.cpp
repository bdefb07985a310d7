#include <ATen/Context.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include "common/error.h"
#include "nets/ua_mhff/network.h"
#include "nets/ua_mhff/refiner.h"

namespace herdmask::ua_mhff {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::int64_t> shape_of(const Parameters& parameters, const std::string& layer) {
  return parameters.tensors().at(layer + ".weight").sizes().vec();
}

/// New weights leave residual branches and last layers at zero, which would hide their faults.
NamedTensors stirred(const Parameters& parameters) {
  at::manual_seed(1);
  NamedTensors tensors;
  for (const auto& [name, tensor] : parameters.tensors()) {
    const Tensor noise = at::randn(tensor.sizes()) * 0.05;
    tensors[name] = tensor.detach() + (name.ends_with("variance") ? noise.abs() : noise);
  }
  return tensors;
}

double relative_error(const Tensor& value, const Tensor& reference) {
  return ((value - reference).norm() / reference.norm()).item<double>();
}

TEST(UaMhff, HasThePapersStridesAndWidths) {
  Parameters parameters({}, 1);
  const Network network({parameters}, {});
  const auto shape = [&](const std::string& layer) { return shape_of(parameters, layer); };
  EXPECT_THAT(shape("backbone.stem.0"), ElementsAre(32, 5, 3, 3));
  EXPECT_THAT(shape("backbone.middle.15.2.pointwise"), ElementsAre(728, 728, 1, 1));
  EXPECT_FALSE(parameters.tensors().contains("backbone.middle.16.0.pointwise.weight"));
  EXPECT_THAT(shape("aspp.rate.1"), ElementsAre(256, 2048, 1, 1));
  for (const std::string rate : {"6", "12", "18"}) {
    EXPECT_THAT(shape("aspp.rate." + rate), ElementsAre(256, 2048, 3, 3));
  }
  EXPECT_THAT(shape("aspp.join"), ElementsAre(256, 5 * 256, 1, 1));
  for (const auto& [stride, skip, low, high] :
       {std::array{8, 728, 144, 256}, {4, 256, 48, 48}, {2, 128, 24, 48}}) {
    const std::string rung = "decoder." + std::to_string(stride);
    EXPECT_THAT(shape(rung + ".reduce"), ElementsAre(low, skip, 1, 1));
    EXPECT_THAT(shape(rung + ".high"), ElementsAre(48, high, 3, 3));
    EXPECT_THAT(shape(rung + ".low"), ElementsAre(48, low, 3, 3));
    EXPECT_THAT(shape(rung + ".join"), ElementsAre(48, 96, 3, 3));
    EXPECT_THAT(shape(rung + ".attention.squeeze"), ElementsAre(high / 16, high, 1, 1));
    EXPECT_THAT(shape(rung + ".attention.excite"), ElementsAre(low, high / 16, 1, 1));
  }

  const auto maps =
      xception::XceptionPlus({parameters}, 5, {.depth = 1})(at::randn({2, 5, 32, 64}));
  EXPECT_THAT(maps[0].sizes(), ElementsAre(2, 128, 16, 32));
  EXPECT_THAT(maps[1].sizes(), ElementsAre(2, 256, 8, 16));
  EXPECT_THAT(maps[2].sizes(), ElementsAre(2, 728, 4, 8));
  EXPECT_THAT(maps[3].sizes(), ElementsAre(2, 2048, 2, 4));
}

TEST(UaMhff, MeasuresEuclideanDistancesToTheNearestClickOfEachKind) {
  const std::vector<std::vector<Click>> lists{{{{0.5, 0.5}}, {{9.5, 0.5}}, {{3.5, 2.5}, false}},
                                              {}};
  const Tensor distances = click_distances(lists, {10, 6}, 1, at::kCPU);
  EXPECT_FLOAT_EQ(distances[0][0][4][3].item<float>(), 5);
  EXPECT_FLOAT_EQ(distances[0][0][0][8].item<float>(), 1);
  EXPECT_FLOAT_EQ(distances[0][1][4][3].item<float>(), 2);
  EXPECT_GT(distances[1].min().item<float>(), 1e4);
}

TEST(UaMhff, EveryArmAnswersAlikeOncePacked) {
  for (const auto& [multi_head, attention] :
       {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
    const NetworkConfig config{64, {.width = 0.1, .depth = 1}, multi_head, attention};
    Parameters fresh({}, 1);
    const Network names({fresh}, config);
    const NamedTensors weights = stirred(fresh);
    const Tensor rgb = at::randint(256, {1, 48, 64, 3}, at::kByte);
    const std::vector<std::vector<Click>> clicks{{{{20, 20}}, {{50, 9}, false}}};
    const auto run = [&](const Runtime& runtime, Use use) {
      Parameters parameters(runtime, use, weights, "test");
      return Network({parameters}, config)(rgb, clicks);
    };
    const Tensor reference = run({}, Use::fine_tune);
    EXPECT_THAT(reference.sizes(), ElementsAre(1, 1, 48, 64));
    EXPECT_LT(relative_error(run(Runtime::choose("cpu", "float32", 1), Use::infer), reference),
              1e-4);
    EXPECT_LT(relative_error(run(Runtime::choose("cpu", "auto", 1), Use::infer), reference), 0.05);
  }
}

TEST(Conv, FoldsTheStatisticsThatTrainingGathered) {
  Parameters learning({}, 1);
  const Conv conv({learning}, {.in = 4, .out = 8});
  const Tensor x = at::randn({8, 4, 24, 24}) * 3 + 2;
  Tensor reference;
  for (int step = 0; step < 300; ++step) reference = conv(x);
  Parameters frozen({}, Use::infer, learning.tensors(), "test");
  EXPECT_LT(relative_error(Conv({frozen}, {.in = 4, .out = 8})(x), reference), 2e-3);
}

TEST(Refiner, LeavesAllBeyondAClicksReachExactlyAsItWas) {
  const RefinerConfig config{.side = 64};
  Parameters fresh({}, 1);
  const Refiner names({fresh}, config);
  Parameters parameters(Runtime::choose("cpu", "auto", 1), Use::infer, stirred(fresh), "test");
  const Refiner refiner({parameters}, config);
  const Scenery studied = refiner.study({at::randn({1, 3, 64, 64}), at::randn({1, 32, 16, 16}),
                                         at::randn({1, 64, 8, 8}), at::randn({1, 256, 4, 4})});
  const Tensor previous = at::randn({1, 1, 64, 64});
  const auto changed = [&](const Turn& turn) {
    return (refiner(studied, -previous, previous, std::array{turn}).logits != previous).squeeze();
  };
  const Turn near{.clicks = {{{4, 4}}}, .depth = 1};
  const int beyond = 4 + near.reach(64) + 3;
  EXPECT_TRUE(changed(near)[4][4].item<bool>());
  EXPECT_FALSE(changed(near).slice(0, beyond).any().item<bool>());
  EXPECT_FALSE(changed(near).slice(1, beyond).any().item<bool>());
  EXPECT_TRUE(changed({.clicks = near.clicks, .anywhere = true})[60][60].item<bool>());
}

TEST(NetworkFile, RefusesOtherKindsNewerFormatsAndDamage) {
  const NetworkFile file{{{"weight", at::randn({2, 2})}}, {{"side", "many"}}};
  const auto refused = [](const std::string& bytes, const auto& cause) {
    EXPECT_THAT([&] { NetworkFile::parse(bytes, "farm.safetensors", refiner_file); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("farm.safetensors"), cause)));
  };
  refused(file.serialize({"refiner", 7}), AllOf(HasSubstr("format 7"), HasSubstr("format 1")));
  refused(file.serialize(network_file),
          AllOf(HasSubstr("ua-mhff file"), HasSubstr("refiner file")));
  refused(TensorFile{file.tensors}.serialize(), HasSubstr("not written by herdmask"));
  refused(NetworkFile{{{"weight", at::randn({2}) / 0}}}.serialize(refiner_file),
          HasSubstr("finite"));
  EXPECT_THROW(RefinerConfig::of(file), InputError);

  Parameters lacking({}, Use::infer, file.tensors, "farm.safetensors");
  EXPECT_THAT([&] { Refiner({lacking}, {}); }, ThrowsMessage<InputError>(HasSubstr("no tensor")));
}

}  // namespace
}  // namespace herdmask::ua_mhff
