#include "jobs/evaluate_clicks.h"

#include <gmock/gmock.h>

#include "common/error.h"
#include "common/files.h"
#include "formats/read.h"
#include "random_mask.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

TEST(EvaluateClicks, CountsClicksAndFailuresByTheProtocol) {
  const ScratchFolder folder;
  const cv::Size size(100, 60);
  cv::Mat1b ids = cv::Mat1b::zeros(size);
  ids.rowRange(0, 20) = 1;
  ids.rowRange(40, 60) = 2;
  write_file(folder / "masks/pen.png", encode_png(ids));
  write_file(folder / "images/pen.png", encode_png(Image::zeros(size)));
  // It gets 80%, 85%, 90% and so on of the upper animal, and nothing of the lower one.
  int images_seen = 0;
  const ClickModel model = [&](const Image&) {
    ++images_seen;
    return [&](const Prompt& prompt) {
      if (prompt.clicks[0].at.y > 20) return Mask(size);
      return box_mask(size, {0, 0, 75 + 5 * static_cast<int>(prompt.clicks.size()), 20});
    };
  };
  const AnnotationSet set = read_dataset(folder.path());

  const ClickScores scores = evaluate_clicks(set.images, model);
  EXPECT_EQ(images_seen, 1);
  EXPECT_EQ(scores.clicks_to(0.85), (2 + 20) / 2.0);
  EXPECT_EQ(scores.clicks_to(0.9), (3 + 20) / 2.0);
  EXPECT_EQ(scores.failures(0.9), 1);
  EXPECT_DOUBLE_EQ(scores.mean_iou(1), 0.4);
  EXPECT_DOUBLE_EQ(scores.mean_iou(20), 0.45);
  EXPECT_EQ(evaluate_clicks(set.images, model, {.whole_curve = true}).curve("").points.back(),
            cv::Point2d(20, 0.5));
  EXPECT_THROW(evaluate_clicks({}, model), InputError);
}

TEST(EvaluateClicks, SecondsPerAnimalShareTheImageAndStopAtTheTarget) {
  const ClickScores scores{{{"a", 1, {0.95, 0.96}, {1, 2}}, {"a", 2, {0.5, 0.9}, {3, 4}}}, 1, 10};
  EXPECT_DOUBLE_EQ(scores.seconds_per_click(), 2.5);
  EXPECT_DOUBLE_EQ(scores.seconds_per_animal(0.9), (10 + 1 + 3 + 4) / 2.0);
}

}  // namespace
}  // namespace herdmask
