#include "jobs/track.h"

#include <algorithm>
#include <csignal>
#include <ranges>
#include <set>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <sys/resource.h>

#include "common/error.h"
#include "common/files.h"
#include "jobs/stand_in_tracker.h"
#include "jobs/state_folder.h"
#include "jobs/track_segment.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

const cv::Size frame_size(48, 32);

/// Animals 1 to 3 walk along a lane each.
Mask truth(int id, int frame) {
  return {frame_size, cv::Mat1b(6, 8, 255), {frame * id % 40, 10 * id - 8}};
}

Seed seed(int id, int frame) { return {frame, id, {.mask = truth(id, frame)}}; }

struct Pen : FrameSource {
  explicit Pen(int length) : length(length) {}

  [[nodiscard]] int count() const override { return length; }
  [[nodiscard]] cv::Size size() const override { return frame_size; }
  [[nodiscard]] bool left_out(int index) const override { return deleted.contains(index); }
  ContentKey key() override { return ContentKey::of(name); }
  Image read(int index) override {
    if (index == connection_drops_at) throw Error("The connection dropped");
    if (damaged.contains(index)) return {};
    Image image = Image::zeros(frame_size);
    for (int id = 1; id <= 3; ++id) {
      if (index < in_view[id - 1].first || index > in_view[id - 1].last) continue;
      cv::Scalar colour;
      colour[id - 1] = 255;
      image.setTo(colour, truth(id, index).full());
    }
    return image;
  }

  int length;
  std::string name = "pen";
  std::vector<FrameSpan> in_view{3, FrameSpan{0, 1 << 30}};  ///< For each animal.
  std::set<int> damaged;
  std::set<int> deleted;
  int connection_drops_at = -1;
};

struct Outcome {
  std::map<int, TrackedFrame> frames;
  std::string bytes;
  TrackSummary summary;

  [[nodiscard]] std::vector<int> numbers() const {
    const auto keys = frames | std::views::keys;
    return {keys.begin(), keys.end()};
  }
};

Outcome track(Pen& pen, const Seeds& seeds, const TrackOptions& options = {},
              const Tracking& tracking = stand_in_tracking()) {
  TrackJob job(pen, seeds, tracking, options);
  Outcome outcome;
  while (const auto frame = job.next()) {
    EXPECT_TRUE(outcome.frames.empty() || frame->index > outcome.frames.rbegin()->first);
    outcome.frames[frame->index] = *frame;
    outcome.bytes += pack_frame(*frame);
  }
  outcome.summary = job.summary();
  return outcome;
}

Progress stop_at_call(int calls, const std::function<void()>& stop) {
  return [=](std::string_view, std::int64_t, std::int64_t) mutable {
    if (calls-- == 0) stop();
  };
}

void press_ctrl_c() { throw Cancelled("Stopped"); }

void expect_true_tracks(const Outcome& outcome, int animals) {
  for (const auto& [index, frame] : outcome.frames) {
    ASSERT_EQ(frame.animals.size(), animals) << index;
    for (int id = 1; id <= animals; ++id) {
      EXPECT_EQ(frame.animals[id - 1].id, id);
      EXPECT_TRUE(frame.animals[id - 1].mask == truth(id, index)) << id << " on " << index;
    }
  }
}

TEST(Track, RunsBothWaysFromEachAnimalsFirstLabel) {
  Pen pen(130);
  for (const Seeds& seeds : {Seeds{seed(1, 0), seed(2, 0), seed(3, 0)},
                             Seeds{seed(1, 0), seed(2, 60), seed(3, 129), seed(2, 100)},
                             Seeds{seed(1, 70), seed(2, 20), seed(3, 20)},
                             Seeds{seed(1, 129), seed(2, 129), seed(3, 129)}}) {
    const Outcome outcome = track(pen, seeds);
    EXPECT_EQ(outcome.frames.size(), 130);
    expect_true_tracks(outcome, 3);
  }
}

TEST(Track, GoingBackTakesNoPixelsFromAnimalsTrackedForwards) {
  Pen pen(20);
  const Outcome outcome = track(pen, {seed(1, 0), {10, 2, {.mask = truth(1, 10)}}});
  for (int index = 0; index < 10; ++index) {
    EXPECT_TRUE(outcome.frames.at(index).animals[1].mask.empty()) << index;
  }
}

TEST(Track, KeepsEveryLabelExactly) {
  Pen pen(30);
  const Mask odd(frame_size, cv::Mat1b(2, 3, 255), truth(1, 20).box().tl());
  const Seed absent_before{3, 1, {.mask = Mask(frame_size)}};
  const Outcome outcome = track(pen, {absent_before, seed(1, 10), {20, 1, {.mask = odd}}, {25, 1}});
  EXPECT_TRUE(outcome.frames.at(20).animals[0].mask == odd);
  EXPECT_EQ(outcome.frames.at(20).animals[0].origin, Origin::labelled);
  EXPECT_EQ(outcome.frames.at(3).animals[0].origin, Origin::absent);
  EXPECT_EQ(outcome.frames.at(25).animals[0].origin, Origin::absent);
  EXPECT_EQ(outcome.frames.at(5).animals[0].origin, Origin::computed);
}

TEST(Track, OutlinesClicksAndBoxes) {
  Pen pen(20);
  const Seed box{5, 1, {.box = truth(1, 5).box()}};
  const Seed click{9, 2, {.clicks = {{truth(2, 9).box().tl()}}}};
  expect_true_tracks(track(pen, {box, click}), 2);
  EXPECT_THAT([&] { track(pen, {click, {9, 7, click.prompt}}); },
              ThrowsMessage<InputError>(HasSubstr("animal 7 on frame 9 outline nothing")));
}

TEST(Track, AnOutlineThatSwallowsANeighbourIsToldToLeaveItOut) {
  Pen pen(1);
  Tracking greedy = stand_in_tracking();
  greedy.outline = [](const Image&, const Prompt& prompt) {
    const Click& last = prompt.clicks.back();
    const bool told = !last.positive && truth(2, 0).contains(last.pixel(frame_size));
    return told ? truth(1, 0) : Mask(frame_size, cv::Mat1b(20, 9, 255));
  };
  expect_true_tracks(track(pen, {{0, 1, {.clicks = {{{3, 4}}}}}, seed(2, 0)}, {}, greedy), 2);
}

TEST(Track, KeepsToTheRangeAndStepButNotAtTheCostOfALabel) {
  Pen pen(100);
  pen.deleted = {30};
  const Outcome outcome =
      track(pen, {seed(1, 43), seed(2, 90), seed(3, 30)}, {.range = {10, 60, 10}});
  EXPECT_THAT(outcome.numbers(), ElementsAre(10, 20, 40, 43, 50, 60));
  expect_true_tracks(outcome, 1);
}

TEST(Track, PassesOverDamageAndReportsIt) {
  Pen pen(12);
  pen.damaged = {0, 2, 3, 8, 11};
  Outcome outcome = track(pen, {seed(1, 5), seed(2, 5), seed(2, 8)});
  EXPECT_THAT(outcome.numbers(), ElementsAre(1, 4, 5, 6, 7, 8, 9, 10));
  EXPECT_THAT(outcome.summary.damaged,
              ElementsAre(FrameSpan{0, 0}, FrameSpan{2, 3}, FrameSpan{8, 8}, FrameSpan{11, 11}));
  ASSERT_EQ(outcome.frames.at(8).animals.size(), 1);
  EXPECT_TRUE(outcome.frames.at(8).animals[0].mask == truth(2, 8));
  outcome.frames.erase(8);
  expect_true_tracks(outcome, 2);
}

TEST(Track, RefusesBadSeedsAndRangesWithTheCause) {
  Pen pen(50);
  pen.damaged = {7};
  const auto refuses = [&](const Seeds& seeds, const FrameRange& range, const std::string& cause) {
    EXPECT_THAT([&] { check_tracking(pen, seeds, range); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses({}, {}, "The seed is empty");
  refuses({{0, 1, {.mask = Mask(frame_size)}}}, {}, "The seed is empty");
  refuses({{0, 1, {.mask = Mask({9, 8}, cv::Mat1b(2, 2, 255))}}}, {},
          "9x8, but the video is 48x32");
  refuses({seed(1, 50)}, {}, "frame 50, but the video has frames 0 to 49");
  refuses({seed(1, 7)}, {}, "Frame 7 has a seed, but is damaged");
  refuses({seed(1, 3), seed(1, 3)}, {}, "two seeds on frame 3");
  refuses({{0, 4, {.clicks = {{{99, 1}}}}}}, {}, "Animal 4 on frame 0");
  refuses({seed(1, 3)}, {.first = 10}, "The first is on frame 3");
  refuses({seed(1, 3)}, {.first = 50}, "starts at frame 50");
  refuses({seed(1, 3)}, {.first = 3, .last = 2}, "before its start");
  refuses({seed(1, 3)}, {.step = 0}, "1 or more");
  Seeds crowd;
  for (int id = 1; id <= 251; ++id) crowd.push_back({0, id, {.mask = truth(1, 0)}});
  refuses(crowd, {}, "the limit is 250");
}

TEST(Track, ProgressRisesToItsTotal) {
  Pen pen(60);
  std::vector<std::int64_t> done;
  track(pen, {seed(1, 0), seed(2, 30)}, {.progress = [&](auto, auto count, auto total) {
          EXPECT_EQ(total, 91);
          done.push_back(count);
        }});
  EXPECT_TRUE(std::ranges::is_sorted(done));
  EXPECT_EQ(done.back(), 91);
}

/// For each id, the true animal that it is on. Fails if that ever changes, or if one is missed.
std::map<int, int> animals_by_id(const Outcome& outcome, const Pen& pen) {
  std::map<int, int> animals;
  for (const auto& [index, frame] : outcome.frames) {
    for (int animal = 1; animal <= 3; ++animal) {
      const auto [first, last] = pen.in_view[animal - 1];
      if (index < first || index > last) continue;
      const auto found = std::ranges::find(frame.animals, truth(animal, index), &Animal::mask);
      const int id = found == frame.animals.end() ? 0 : found->id;
      EXPECT_EQ(animals.try_emplace(id, animal).first->second, animal) << index;
    }
  }
  return animals;
}

TEST(FindNew, NewcomersTakeTheFreeIdsInTheOrderOfTheirArrival) {
  Pen pen(80);
  pen.in_view = {{60, 79}, {0, 79}, {20, 40}};
  const Outcome seeded = track(pen, {seed(2, 0)}, {.find_new = true});
  EXPECT_THAT(animals_by_id(seeded, pen), ElementsAre(Pair(1, 3), Pair(2, 2), Pair(3, 1)));
  EXPECT_EQ(seeded.frames.at(19).animals.size(), 1);
  EXPECT_EQ(seeded.summary.newcomers, 2);
  EXPECT_THAT(animals_by_id(track(pen, {}, {.find_new = true}), pen),
              ElementsAre(Pair(1, 2), Pair(2, 3), Pair(3, 1)));
}

TEST(FindNew, AnAnimalKeepsOneIdOnBothSidesOfTheSeed) {
  Pen pen(80);
  pen.in_view = {{0, 79}, {0, 10}, {20, 60}};
  EXPECT_THAT(animals_by_id(track(pen, {seed(1, 40)}, {.find_new = true}), pen),
              ElementsAre(Pair(1, 1), Pair(2, 2), Pair(3, 3)));
}

TEST(FindNew, AnAnimalThatIsLabelledLaterHasThatIdFromItsArrival) {
  Pen pen(51);
  pen.in_view = {{0, 50}, {20, 50}, {0, -1}};
  const Outcome outcome = track(pen, {seed(1, 0), {50, 7, seed(2, 50).prompt}}, {.find_new = true});
  EXPECT_THAT(animals_by_id(outcome, pen), ElementsAre(Pair(1, 1), Pair(7, 2)));
  EXPECT_EQ(outcome.summary.newcomers, 0);
}

TEST(FindNew, AnEmptyPenGivesEveryFrameWithNoAnimals) {
  Pen pen(9);
  pen.in_view.assign(3, {0, -1});
  const Outcome outcome = track(pen, {}, {.find_new = true});
  EXPECT_EQ(outcome.frames.size(), 9);
  EXPECT_TRUE(outcome.frames.at(8).animals.empty());
  EXPECT_FALSE(outcome.summary.best_to_label);
}

TEST(Review, TheBestSeedShowsMostAnimalsWholeAndApart) {
  const auto at = [](int id, int x, float score = 1) {
    return Animal{id, {frame_size, cv::Mat1b(6, 8, 255), {x, 10}}, score, Origin::computed};
  };
  const auto merit = [](const std::vector<Animal>& animals) { return merit_as_seed(animals); };
  const float best = merit({at(1, 5), at(2, 30)});
  EXPECT_GT(best, merit({at(1, 5)}));
  EXPECT_GT(best, merit({at(1, 0), at(2, 30)}));
  EXPECT_GT(best, merit({at(1, 24), at(2, 30)}));
  EXPECT_GT(best, merit({at(1, 5), at(2, 30, 0.6F)}));
  EXPECT_EQ(merit({at(1, 5), {2, at(2, 30).mask}}), 0);
}

TEST(Review, PointsToTheAnimalThatGoesOrComesBack) {
  Pen pen(2);
  const Seeds seeds{seed(1, 0), seed(2, 0), seed(3, 0), {1, 2}};
  EXPECT_THAT(track(pen, seeds).summary.to_check,
              ElementsAre(testing::Field(&FrameToCheck::id, 2)));
}

TEST(Review, NamesTheMostDoubtfulFramesButNoNeighbours) {
  std::vector<FrameToCheck> frames(100);
  for (int place = 0; place < 100; ++place) frames[place].index = 2 * place;
  for (const auto& [place, doubt] :
       {std::pair{40, 0.8F}, {41, 0.9F}, {43, 0.7F}, {10, 0.2F}, {90, 0.5F}}) {
    frames[place].doubt = doubt;
  }
  const auto frame = [](int index) { return testing::Field(&FrameToCheck::index, index); };
  EXPECT_THAT(most_worth_checking(frames), ElementsAre(frame(82), frame(180), frame(20)));
  EXPECT_THAT(most_worth_checking(frames, 1), ElementsAre(frame(82)));
}

class SavedTrack : public testing::Test {
 protected:
  /// How many frames a run with the saved state computes, once seen to equal a run without it.
  int recomputed() {
    const Outcome again = track(pen, seeds, options);
    EXPECT_TRUE(again.bytes ==
                track(pen, seeds, {.range = options.range, .find_new = options.find_new}).bytes);
    return again.summary.computed;
  }

  void run_until(int calls, const std::function<void()>& stop) {
    TrackOptions stopping = options;
    stopping.progress = stop_at_call(calls, stop);
    track(pen, seeds, stopping);
  }

  ScratchFolder folder;
  Pen pen{400};
  Seeds seeds{seed(1, 0), seed(2, 100)};
  TrackOptions options{.state_folder = folder / "state"};
};

TEST_F(SavedTrack, ARerunComputesOnlyWhatAChangeAffects) {
  EXPECT_EQ(recomputed(), 400 + 101);
  EXPECT_EQ(recomputed(), 0);
  seeds.push_back(seed(1, 330));
  EXPECT_THAT(recomputed(), testing::AllOf(testing::Ge(70), testing::Le(130)));
  options.range.last = 349;
  EXPECT_LE(recomputed(), 60);
  options.range.last = {};
  EXPECT_LE(recomputed(), 110);
}

TEST_F(SavedTrack, IsNotAppliedToAnotherVideoOrModel) {
  recomputed();
  pen.name = "another pen";
  EXPECT_EQ(recomputed(), 501);
  Tracking newer = stand_in_tracking();
  newer.version += "-2";
  EXPECT_EQ(track(pen, seeds, options, newer).summary.computed, 501);
}

TEST_F(SavedTrack, NewcomersKeepTheirIdsThroughAStop) {
  pen.in_view[2] = {30, 300};
  recomputed();
  options.find_new = true;
  EXPECT_THROW(run_until(400, press_ctrl_c), Cancelled);
  EXPECT_THAT(recomputed(), testing::AllOf(testing::Gt(0), testing::Lt(400)));
}

TEST_F(SavedTrack, WorkIsKeyedAsItWasInTheFirstRelease) {
  pen.length = 3;
  track(pen, {seed(1, 0)}, options);
  // The video and the model, each frame's number and labels, and the end.
  ContentKey key = pen.key().then("stand-in").then(pack_frame({0, {{1, truth(1, 0)}}}));
  key = key.then(pack_frame({1})).then(pack_frame({2})).then("end");
  const StateFolder saved(options.state_folder, 1);
  EXPECT_EQ(unpack_segment(saved.load("forward-0000000.masks").value()).inputs, key);
}

TEST_F(SavedTrack, CtrlCLosesOnlyTheFramesHeldBack) {
  EXPECT_THROW(run_until(140, press_ctrl_c), Cancelled);
  EXPECT_LE(recomputed(), 501 - 130);
}

TEST_F(SavedTrack, SurvivesAKill) {
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(run_until(500, [] { std::raise(SIGKILL); }), testing::KilledBySignal(SIGKILL), "");
  EXPECT_LT(recomputed(), 300);
}

TEST_F(SavedTrack, SurvivesADroppedConnection) {
  pen.connection_drops_at = 300;
  EXPECT_THAT([&] { track(pen, seeds, options); }, ThrowsMessage<Error>(HasSubstr("dropped")));
  pen.connection_drops_at = -1;
  EXPECT_LE(recomputed(), 160);
}

TEST_F(SavedTrack, SurvivesAFullDisk) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, SIG_IGN);
  const auto fill_the_disk = [&] {
    const rlimit full{100, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &full);
  };
  EXPECT_THAT([&] { run_until(500, fill_the_disk); },
              ThrowsMessage<Error>(HasSubstr("Cannot write")));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_LT(recomputed(), 300);
}

TEST_F(SavedTrack, ADamagedFileIsComputedAgain) {
  pen.length = 160;
  recomputed();
  std::vector<std::filesystem::path> files(
      std::filesystem::directory_iterator(options.state_folder), {});
  for (const auto& file : files) {
    std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
    EXPECT_EQ(recomputed() > 0, file.extension() == ".masks") << file;
  }
}

TEST_F(SavedTrack, ALongVideoKeepsFewCheckpointsEvenlySpread) {
  pen.length = 4000;
  recomputed();
  EXPECT_LE(
      std::ranges::count_if(std::filesystem::directory_iterator(options.state_folder),
                            [](const auto& file) { return file.path().extension() == ".tracker"; }),
      26);
  seeds.push_back(seed(1, 2000));
  EXPECT_LE(recomputed(), 2300);
}

TEST_F(SavedTrack, RefusesANewerFormatAndASecondJob) {
  {
    const TrackJob running(pen, seeds, stand_in_tracking(), options);
    EXPECT_THAT([&] { track(pen, seeds, options); },
                ThrowsMessage<InputError>(HasSubstr("Another")));
  }
  write_file(options.state_folder / "format", "2\n");
  EXPECT_THAT([&] { track(pen, seeds, options); },
              ThrowsMessage<InputError>(HasSubstr("format 2, but this herdmask reads up to 1")));
}

RC_GTEST_FIXTURE_PROP(SavedTrack, AnyHistoryOfEditsAndStopsEndsAsAFreshRunDoes, ()) {
  const auto number = [](int from, int to) {
    return *rc::gen::resize(100, rc::gen::inRange(from, to));
  };
  pen.length = number(2, 140);
  const int damage = number(0, pen.length);
  for (int index = damage, end = damage + number(0, 9); index < end; ++index)
    pen.damaged.insert(index);
  RC_PRE(std::ssize(pen.damaged) < pen.length);
  std::map<std::pair<int, int>, Seed> given;
  for (int round = 0; round < 3; ++round) {
    const Seed added = seed(number(1, 4), number(0, pen.length));
    if (pen.damaged.contains(added.frame)) continue;
    given[{added.frame, added.id}] = added;
    seeds.clear();
    for (const auto& [place, one] : given) seeds.push_back(one);
    options.range.last = number(given.begin()->first.first, 2 * pen.length);
    try {
      run_until(number(0, 3 * pen.length), press_ctrl_c);
    } catch (const Cancelled&) {
      continue;
    }
  }
  RC_PRE(!given.empty());
  RC_ASSERT(track(pen, seeds, options).bytes == track(pen, seeds, {.range = options.range}).bytes);
}

}  // namespace
}  // namespace herdmask
