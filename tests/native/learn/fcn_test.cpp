// The FCN head, from outlines to targets and from its maps back to animals.

#include <ATen/ops/randint.h>
#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "engine/opinion.h"
#include "engine/sample.h"
#include "learn/farms.h"
#include "learn/fcn_loss.h"
#include "measure/matches.h"

namespace herdmask {
namespace {

using testing::ElementsAre;

const cv::Size frame(640, 448);

Mask oval(cv::Point2f centre, cv::Size2f size, float degrees) {
  cv::Mat1b pixels = cv::Mat1b::zeros(frame);
  cv::ellipse(pixels, {centre, size, degrees}, 255, cv::FILLED);
  return {frame, pixels};
}

fcn::Targets targets_of(const Truth& truth) {
  return fcn::Targets::of(truth.ids({{}, frame}, frame / fcn::id_pixels), truth.classes, 8);
}

/// What a head would say that had learned the targets by heart.
fcn::Maps recited(const fcn::Targets& targets) {
  const Tensor second = targets.tokens.narrow(1, 11, 1);
  return {targets.foreground.narrow(1, 0, 1).logit(1e-3),
          targets.tokens.narrow(1, 0, 1).logit(1e-3), targets.tokens.narrow(1, 2, 8).clamp_min(0.1),
          (1 - second).repeat({1, 2, 1, 1}).slice_scatter(second, 1, 1) * 20};
}

TEST(Fcn, AnimalsThatLieFlankToFlankComeOutApartAtAnyAngle) {
  for (int degrees = 0; degrees < 180; degrees += 15) {
    const cv::Point2f aside(-std::sin(degrees * CV_PI / 180), std::cos(degrees * CV_PI / 180));
    Truth truth{.classes = {0, 1, 0}};
    for (const float place : {-60, 0, 60})
      truth.animals.push_back(oval(cv::Point2f(320, 224) + aside * place, {190, 62}, degrees));
    const Opinion opinion = Opinion::of(recited(targets_of(truth)), {{}, frame});
    std::vector<Mask> found;
    found.reserve(opinion.candidates.size());
    for (const Candidate& one : opinion.candidates) found.push_back(one.outline.mask(frame));
    EXPECT_EQ(Matches::of(found, truth.animals, {}).f1(), 1) << degrees << " degrees";
    EXPECT_EQ(opinion.class_of(truth.animals[0]), 0);
    EXPECT_EQ(opinion.class_of(truth.animals[1]), 1);
  }
}

TEST(Fcn, WhatIsIgnoredIsNeitherTaughtNorDenied) {
  const Mask outlined = oval({150, 200}, {160, 90}, 0);
  const Mask other = oval({450, 200}, {160, 90}, 0);
  const fcn::Maps sees_both = recited(targets_of({{outlined, other}}));
  const auto loss = [&](const Truth& truth) {
    return learn::fcn_loss(sees_both, targets_of(truth)).item<float>();
  };
  const float complete = loss({{outlined, other}});
  EXPECT_GT(loss({{outlined}}), complete + 1);
  EXPECT_NEAR(loss({.animals = {outlined}, .ignored = oval({450, 200}, {220, 150}, 0)}), complete,
              0.03);
}

TEST(Fcn, TheBackboneHasThePapersTwentyLayersAndFiveLevels) {
  Parameters parameters({}, 0);
  const fcn::Network network(parameters, {.backbone_width = 0.1});
  const auto layers = std::ranges::count_if(parameters.tensors(), [](const auto& named) {
    return named.first.starts_with("backbone") && named.second.dim() == 4 &&
           named.second.size(2) == 3;
  });
  EXPECT_EQ(layers, 20);
  const std::vector pixels{at::randint(256, {2, 3, 64, 96}, at::kByte)};
  std::vector<std::int64_t> strides;
  for (const Tensor& level : network.levels(pixels)) strides.push_back(96 / level.size(3));
  EXPECT_THAT(strides, ElementsAre(4, 8, 16, 16, 32));
  EXPECT_THAT(network(pixels).foreground.sizes(), ElementsAre(2, 1, 16, 24));
}

TEST(Fcn, AugmentedOutlinesStayOnTheirAnimal) {
  const Mask animal = oval({500, 120}, {170, 80}, 30);
  Image image(frame, cv::Vec3b::all(10));
  image.setTo(220, animal.full());
  int shown = 0;
  for (int seed = 0; seed < 40; ++seed) {
    learn::Random random(seed);
    const learn::Scene scene =
        augmented_scene(image, {{animal}}, random.scale(0.3, 2), {256, 256}, seed % 2 == 0, random);
    if (cv::countNonZero(scene.ids == 1) < 300) continue;
    ++shown;
    cv::Mat1b green;
    cv::extractChannel(scene.image, green, 1);
    const double middle =
        (cv::mean(green, scene.ids == 1)[0] + cv::mean(green, scene.ids == 0)[0]) / 2;
    const int wrong =
        cv::countNonZero(((green > middle) != (scene.ids == 1)) & (scene.ids != learn::void_id));
    EXPECT_LT(wrong, 0.15 * cv::countNonZero(scene.ids == 1)) << seed;
  }
  EXPECT_GT(shown, 25);
}

TEST(Fcn, OnlyTheNamedAnimalsAreOutlinedInTrainingScenes) {
  const auto photo = [](const std::string& label) {
    const cv::Mat1b ids = oval({320, 224}, {200, 120}, 0).full() / 255;
    return learn::Photo({Image(frame, cv::Vec3b::all(128)), ids}, {{1, label}});
  };
  const std::vector photos{photo("pig"), photo("bucket")};
  const auto outlined = [&](const std::set<std::string>& animals) {
    const learn::FarmMaker maker(photos, animals);
    int count = 0;
    for (int seed = 0; seed < 40; ++seed) {
      learn::Random random(seed);
      count += learn::subjects_of(maker.photographed({96, 64}, random).ids).size();
    }
    return count;
  };
  EXPECT_EQ(outlined({}), 40);
  EXPECT_THAT(outlined({"pig"}), testing::AllOf(testing::Gt(20), testing::Lt(40)));
  EXPECT_THROW(outlined({"cow"}), InputError);
}

TEST(Matches, EachAnimalCountsOnceAndOnlyAboveHalfOverlap) {
  const Mask pig = oval({150, 200}, {160, 90}, 0);
  const Mask sow = oval({450, 200}, {160, 90}, 0);
  const Mask half_of_sow = oval({450, 200}, {70, 90}, 0);
  const Matches matches =
      Matches::of(std::vector{pig, pig, half_of_sow}, std::vector{pig, sow}, {});
  EXPECT_DOUBLE_EQ(matches.precision(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(matches.recall(), 0.5);
  EXPECT_DOUBLE_EQ(matches.f1(), 0.4);
  EXPECT_EQ(Matches::of({}, {}, {}).f1(), 1);
}

}  // namespace
}  // namespace herdmask
