// The propagator's own rules. test_identity.py tries them with the real model.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "engine/head_sighting.h"
#include "engine/propagator.h"
#include "engine/tiny_sam.h"
#include "engine/tracking_state.h"

namespace herdmask {
namespace {

const cv::Size frame_size(160, 120);

/// A model that takes all of its window for the animal, and is as sure of it as `quality_logit`.
std::shared_ptr<const Model> greedy_model(float quality_logit) {
  TensorFile file = tiny_sam_weights();
  const auto fix_output = [&](const std::string& layer, float value) {
    file.tensors.at("mask_decoder." + layer + ".weight").mul_(0.01);
    file.tensors.at("mask_decoder." + layer + ".bias").fill_(value);
  };
  fix_output("upscale_conv2", 20);
  fix_output("pred_obj_score_head.proj_out", 10);
  fix_output("iou_prediction_head.proj_out", quality_logit);
  for (const char* mask : {"0", "1", "2", "3"})
    fix_output(std::string("output_hypernetworks_mlps.") + mask + ".proj_out", 0.01F);
  return load_tiny_sam(file.serialize());
}

Mask rectangle(cv::Rect box) { return {frame_size, cv::Mat1b(box.size(), 1), box.tl()}; }

/// A view that pans over a fixed pattern.
FrameToTrack frame_at(int index, std::vector<Animal> labelled = {}) {
  Image pattern(15, 30);
  cv::RNG(1).fill(pattern, cv::RNG::UNIFORM, 0, 256);
  cv::resize(pattern, pattern, {}, 8, 8, cv::INTER_CUBIC);
  return {index, pattern(cv::Rect({index, 0}, frame_size)), std::move(labelled)};
}

std::vector<TrackedFrame> track(Propagator& propagator, const std::vector<FrameToTrack>& frames) {
  std::vector<TrackedFrame> all;
  for (const FrameToTrack& frame : frames)
    std::ranges::move(propagator.push(frame), std::back_inserter(all));
  std::ranges::move(propagator.finish(), std::back_inserter(all));
  return all;
}

std::vector<FrameToTrack> clip(int count, std::vector<Animal> labelled) {
  std::vector<FrameToTrack> frames{frame_at(0, std::move(labelled))};
  for (int index = 1; index < count; ++index) frames.push_back(frame_at(index));
  return frames;
}

TEST(Propagator, OnlySureFramesEnterTheMemory) {
  for (const bool sure : {true, false}) {
    Propagator propagator(greedy_model(sure ? 3 : -1));
    const auto results = track(propagator, clip(5, {{1, rectangle({{}, frame_size})}}));
    EXPECT_EQ(results.back().animals.at(0).origin, Origin::computed);
    EXPECT_EQ(results.back().doubt < 0.5, sure);
    EXPECT_EQ(
        TrackingState::parse(propagator.checkpoint(), at::kCPU).tracks.at(1).memory.recent.empty(),
        !sure);
  }
}

TEST(Propagator, AnUnchangedPictureComesBackAtOnceWithoutTheNetworks) {
  const Mask seed = rectangle({30, 20, 90, 80});
  Propagator propagator(greedy_model(3));
  propagator.push(frame_at(0, {{1, seed}}));
  for (int index = 1; index < 40; ++index) {
    const auto results = propagator.push({index, frame_at(0).image});
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].animals.at(0).origin, Origin::carried);
    EXPECT_EQ(results[0].animals.at(0).mask, seed);
  }
}

TEST(Propagator, NoPixelGoesToTwoAnimalsAndLabelsComeBackExactly) {
  auto frames = clip(10, {{1, rectangle({10, 20, 60, 70})}, {7, rectangle({75, 20, 60, 70})}});
  frames[4].labelled = {{3, rectangle({60, 50, 1, 1})}, {7, rectangle({90, 30, 50, 50})}};
  for (FrameToTrack& frame : frames) frame.taken = {rectangle({0, 100, 160, 5})};
  Propagator propagator(greedy_model(3));
  const auto results = track(propagator, frames);

  ASSERT_EQ(results.size(), frames.size());
  EXPECT_EQ(results[3].animals.size(), 2);
  EXPECT_EQ(results[4].animals.at(1).mask, frames[4].labelled[0].mask);
  EXPECT_EQ(results[4].animals.at(2).mask, frames[4].labelled[1].mask);
  EXPECT_GT(results[3].animals.at(0).mask.area() + results[3].animals.at(1).mask.area(), 1000);
  for (const TrackedFrame& result : results) {
    cv::Mat1b owners = frames[result.index].taken[0].full() / 255;
    for (const Animal& animal : result.animals) owners += animal.mask.full() / 255;
    EXPECT_EQ(cv::norm(owners, cv::NORM_INF), 1) << result.index;
  }
}

TEST(Propagator, TakesAnySizeOfFrameAndAnyLabels) {
  const auto model = greedy_model(3);
  cv::RNG random(5);
  for (const cv::Size size : {cv::Size(1, 1), {2, 7}, {500, 3}, {5, 400}, {33, 31}, {1500, 900}}) {
    std::vector<FrameToTrack> frames(6);
    for (int index = 0; FrameToTrack& frame : frames) {
      frame = {index, resized(frame_at(4 * index).image, size)};
      // A pixel, a line, a block or nothing, in turn.
      const std::array<cv::Size, 4> sizes{{{1, 1}, {size.width, 1}, size / 2, {}}};
      const cv::Point corner(random.uniform(0, size.width), random.uniform(0, size.height));
      if (index % 3 != 2)
        frame.labelled = {
            {1 + index % 2, Mask(size, cv::Mat1b(sizes[random.uniform(0, 4)], 1), corner)}};
      ++index;
    }
    Propagator propagator(model);
    const auto results = track(propagator, frames);
    ASSERT_EQ(results.size(), frames.size()) << size;
    for (const TrackedFrame& result : results) {
      for (const Animal& given : frames[result.index].labelled) {
        EXPECT_EQ(std::ranges::find(result.animals, given.id, &Animal::id)->mask, given.mask)
            << size;
      }
    }
    EXPECT_NO_THROW(Propagator(model, propagator.checkpoint())) << size;
  }
}

TEST(Propagator, ResumesFromAnyCheckpointAsIfUnbroken) {
  const auto model = greedy_model(3);
  const auto frames = clip(12, {{1, rectangle({30, 20, 90, 80})}});
  Propagator unbroken(model);
  const auto expected = track(unbroken, frames);

  Propagator first(model);
  std::size_t given = 0;
  for (const FrameToTrack& frame : frames) {
    given += first.push(frame).size();
    if (frame.index % 4 != 1) continue;
    Propagator second(model, first.checkpoint());
    for (const TrackedFrame& result : track(second, {frames.begin() + given, frames.end()})) {
      EXPECT_EQ(result.animals.at(0).mask, expected[result.index].animals.at(0).mask);
      EXPECT_EQ(result.animals.at(0).score, expected[result.index].animals.at(0).score);
    }
    EXPECT_EQ(second.checkpoint(), unbroken.checkpoint());
  }
}

Schooling schooling_of(const Propagator& propagator) {
  return TrackingState::parse(propagator.checkpoint(), at::kCPU).schooling;
}

TEST(Loop, KeepsLessonsButDoesNotTrainUntilTheHeadIsNeeded) {
  const auto model = greedy_model(3);
  for (const Learning learning : {Learning::off, Learning::labels, Learning::pseudo_labels}) {
    Propagator propagator(model, {.learning = learning});
    track(propagator, clip(6, {{1, rectangle({{}, frame_size})}}));
    const Schooling schooling = schooling_of(propagator);
    EXPECT_EQ(schooling.labelled.empty(), learning == Learning::off);
    EXPECT_EQ(schooling.pseudo.empty(), learning != Learning::pseudo_labels);
    EXPECT_TRUE(schooling.head.empty());
  }
}

TEST(Loop, DoubtfulFramesAreNoPseudoLabels) {
  Propagator propagator(greedy_model(1));
  track(propagator, clip(6, {{1, rectangle({{}, frame_size})}}));
  EXPECT_TRUE(schooling_of(propagator).pseudo.empty());
}

TEST(Loop, FlagsATrackThatHasSpreadOverTheBackground) {
  const cv::Rect animal(40, 30, 60, 50);
  auto frames = clip(72, {{1, rectangle(animal)}});
  for (FrameToTrack& frame : frames) frame.image(animal).setTo(cv::Scalar(255, 0, 0));
  const auto last_doubt = [&](Learning learning) {
    Propagator propagator(greedy_model(3), {.learning = learning});
    const auto results = track(propagator, frames);
    EXPECT_GT(results.back().animals.at(0).mask.area(), 3 * animal.area());
    return std::ranges::max(std::span(results).subspan(63), {}, &TrackedFrame::doubt).doubt;
  };
  EXPECT_LT(last_doubt(Learning::off), 0.5);
  EXPECT_GT(last_doubt(Learning::labels), 0.5);
}

TEST(Loop, AResumedRunRetrainsTheSameHead) {
  const auto model = greedy_model(3);
  auto frames = clip(20, {{1, rectangle({{}, frame_size})}});
  for (FrameToTrack& frame : frames) frame.find_new = true;
  Propagator unbroken(model);
  std::size_t given = 0;
  for (const FrameToTrack& frame : std::span(frames).first(10))
    given += unbroken.push(frame).size();
  const Schooling halfway = schooling_of(unbroken);
  ASSERT_FALSE(halfway.head.empty() || halfway.pseudo.empty());

  Propagator resumed(model, unbroken.checkpoint());
  track(resumed, {frames.begin() + given, frames.end()});
  track(unbroken, {frames.begin() + 10, frames.end()});
  EXPECT_TRUE(schooling_of(unbroken).head != halfway.head);
  EXPECT_TRUE(resumed.checkpoint() == unbroken.checkpoint());
}

TEST(Loop, ACheckpointOfFormat1CarriesOnAndLearnsFromItsNextSureFrame) {
  const auto model = greedy_model(3);
  const auto frames = clip(6, {{1, rectangle({{}, frame_size})}});
  Propagator unbroken(model);
  unbroken.push(frames[0]);
  TensorFile old = TensorFile::parse(unbroken.checkpoint(), "checkpoint");
  auto state = nlohmann::json::parse(old.metadata.at("state"));
  ASSERT_EQ(state.erase("loop"), 1);
  old.metadata = {{"version", "1"}, {"state", state.dump()}};

  Propagator resumed(model, old.serialize());
  const std::vector rest(frames.begin() + 1, frames.end());
  EXPECT_EQ(track(resumed, rest).back().animals.at(0).mask,
            track(unbroken, rest).back().animals.at(0).mask);
  EXPECT_EQ(schooling_of(resumed).labelled.size(), 1);
}

/// What a head would say that sees these boxes, each as one animal.
Opinion opinion_of(const std::vector<cv::Rect>& animals) {
  const auto map_of = [](const std::vector<cv::Rect>& boxes) {
    LogitMap map{cv::Mat1f(frame_size, -5), cv::Rect({}, frame_size)};
    for (const cv::Rect box : boxes) map.logits(box) = 5;
    return map;
  };
  Opinion opinion{map_of(animals)};
  for (const cv::Rect box : animals)
    opinion.candidates.push_back({centre_of(box), box, 0.9F, map_of({box})});
  return opinion;
}

TEST(HeadAlone, ATrackTakesItsOwnAnimalAndNoneOfALookAlikeThatTouchesIt) {
  const cv::Rect own(20, 20, 50, 40);
  const Shape expected(rectangle(own + cv::Point(5, 0)));
  const Shapes shapes = share_foreground(opinion_of({own, own + cv::Point(50, 0)}),
                                         {{1, {expected.box, 45}}}, {{1, expected}});
  EXPECT_EQ(shapes.at(1).map.mask(frame_size).box(), own);
}

TEST(HeadAlone, TwoTracksThatTheHeadSeesAsOneArePartedWhereTheyWereExpected) {
  const cv::Rect left(20, 20, 60, 40);
  const cv::Rect right(80, 20, 30, 40);
  const Shapes shapes =
      share_foreground(opinion_of({left | right}), {{1, {left, 49}}, {2, {right, 35}}},
                       {{1, Shape(rectangle(left))}, {2, Shape(rectangle(right))}});
  EXPECT_EQ(shapes.at(1).box, cv::Rect2f(left));
  EXPECT_EQ(shapes.at(2).box, cv::Rect2f(right));
}

TEST(Propagator, RefusesANewerCheckpointAndAFrameOfAnotherSize) {
  const auto model = greedy_model(3);
  Propagator propagator(model);
  propagator.push(frame_at(0));
  EXPECT_THROW(propagator.push({1, Image(10, 10)}), InputError);
  TensorFile newer = TensorFile::parse(propagator.checkpoint(), "checkpoint");
  newer.metadata.at("version") = "3";
  EXPECT_THAT([&] { Propagator(model, newer.serialize()); },
              testing::ThrowsMessage<InputError>(
                  testing::HasSubstr("format 3, and this herdmask reads up to 2")));
}

}  // namespace
}  // namespace herdmask
