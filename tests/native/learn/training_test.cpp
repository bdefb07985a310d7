#include "learn/training.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include "common/error.h"
#include "learn/losses.h"
#include "nets/conv.h"
#include "scratch_folder.h"

namespace herdmask::learn {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Learns whether one channel of noise is above the other. A step's batch follows from its number.
std::vector<float> run(const Course& course) {
  Parameters parameters({}, course.schedule.seed);
  const Conv first(Scope{parameters} / 0, {.in = 2, .out = 8, .kernel = 1});
  const Conv last(Scope{parameters} / 1, {.in = 8, .out = 1, .kernel = 1, .relu = false},
                  Then::bias);
  const auto curriculum = [&](const Moment& moment) -> Lesson {
    const Tensor x = at::randn({4, 2, 8, 8}, at::detail::createCPUGenerator(moment.step));
    const Tensor truth = (x.narrow(1, 0, 1) > x.narrow(1, 1, 1)).to(at::kFloat);
    return [&, x, truth] { return cross_entropy(last(first(x)), truth, truth * 0 + 1).mean(); };
  };
  return train(parameters, curriculum, course);
}

template <class Stop>
Progress stopping_at(std::int64_t step) {
  return [step](std::string_view, std::int64_t done, std::int64_t) {
    if (done == step) throw Stop("stopped");
  };
}

class Training : public testing::TestWithParam<Optimizer> {
 protected:
  ScratchFolder folder;
  Course course{
      .schedule = {.steps = 60, .optimizer = GetParam(), .rate = 0.1, .weight_decay = 1e-4},
      .checkpoints = {.file = folder / "checkpoint", .run = "noise"}};

  [[nodiscard]] std::vector<float> unbroken() const { return run({course.schedule}); }
};

TEST_P(Training, LearnsAndFollowsItsSeed) {
  const std::vector<float> losses = unbroken();
  EXPECT_LT(losses.back(), 0.25 * losses.front());
  EXPECT_EQ(unbroken(), losses);
  course.schedule.seed = 2;
  EXPECT_NE(unbroken(), losses);
}

TEST_P(Training, ResumesExactlyAfterBeingStopped) {
  course.progress = stopping_at<Cancelled>(25);
  EXPECT_THROW(run(course), Cancelled);
  // A run that started again would be stopped at the same step.
  EXPECT_EQ(run(course), unbroken());
}

TEST_P(Training, ResumesFromItsLastCheckpointAfterACrash) {
  course.checkpoints.every_seconds = 0;
  course.progress = stopping_at<std::logic_error>(25);
  EXPECT_THROW(run(course), std::logic_error);
  EXPECT_EQ(run(course), unbroken());
}

TEST_P(Training, DoesNotResumeAnotherRun) {
  run(course);
  course.checkpoints.run = "other data";
  EXPECT_THAT([&] { run(course); }, ThrowsMessage<InputError>(HasSubstr("other data or options")));
}

TEST_P(Training, StopsSoonAfterDiverging) {
  course.schedule.steps = 100'000;
  course.schedule.rate = 1e6;
  course.progress = stopping_at<std::logic_error>(100);
  EXPECT_THAT([&] { run(course); }, ThrowsMessage<Error>(HasSubstr("diverged")));
  EXPECT_FALSE(std::filesystem::exists(course.checkpoints.file));
}

INSTANTIATE_TEST_SUITE_P(Optimizers, Training, testing::Values(Optimizer::sgd, Optimizer::adamw));

TEST(Schedule, FallsByAPowerLawAndThenStaysLevel) {
  const Schedule paper{.rate = 1, .steady = 3.0 / 33};
  EXPECT_NEAR(paper.rate_at(15.0 / 33), std::pow(0.5, 0.9), 1e-9);
  EXPECT_EQ(paper.rate_at(30.5 / 33), paper.rate_at(1));
  EXPECT_GT(paper.rate_at(1), 0);
}

}  // namespace
}  // namespace herdmask::learn
