#include "jobs/evaluate_clicks.h"

#include <algorithm>
#include <numeric>

#include "common/content_key.h"
#include "common/error.h"
#include "common/timed.h"
#include "measure/iou.h"

namespace herdmask {
namespace {

constexpr double good_enough = 0.9;

ClickTrial run_trial(const AnnotatedImage& image, const Animal& animal, const Outliner& outline,
                     const ClickEvaluationOptions& options) {
  ClickTrial trial{image.title(), animal.id};
  // Seeded by name, so that an animal gets the same clicks whichever others are measured.
  const auto key = ContentKey::of(fmt::format("{} {} {}", options.seed, trial.id, trial.image));
  Clicker clicker(animal.mask, image.ignored, options.mode, key.low);
  Prompt prompt;
  Mask predicted(image.size);
  while (std::ssize(prompt.clicks) < most_clicks) {
    const auto click = clicker.next(predicted, prompt.clicks);
    if (!click) break;
    prompt.clicks.push_back(*click);
    predicted = timed(trial.seconds.emplace_back(), [&] { return outline(prompt); });
    trial.iou.push_back(iou(animal.mask, predicted, image.ignored));
    if (trial.iou.back() >= good_enough && !options.whole_curve) break;
  }
  return trial;
}

double mean_over(const std::vector<ClickTrial>& trials, const auto& value) {
  double sum = 0;
  for (const ClickTrial& trial : trials) sum += value(trial);
  return sum / static_cast<double>(trials.size());
}

double seconds_for(const ClickTrial& trial, std::size_t clicks) {
  const auto spent = std::span(trial.seconds).first(std::min(clicks, trial.seconds.size()));
  return std::accumulate(spent.begin(), spent.end(), 0.0);
}

}  // namespace

int ClickTrial::clicks_to(double target) const {
  const auto reached = std::ranges::find_if(iou, [&](double value) { return value >= target; });
  return reached == iou.end() ? most_clicks : static_cast<int>(reached - iou.begin()) + 1;
}

double ClickScores::clicks_to(double target) const {
  return mean_over(trials, [&](const ClickTrial& trial) { return trial.clicks_to(target); });
}

int ClickScores::failures(double target) const {
  return static_cast<int>(std::ranges::count_if(
      trials, [&](const ClickTrial& trial) { return trial.clicks_to(target) == most_clicks; }));
}

double ClickScores::mean_iou(int clicks) const {
  return mean_over(trials, [&](const ClickTrial& trial) {
    return trial.iou.at(std::min<std::size_t>(clicks, trial.iou.size()) - 1);
  });
}

double ClickScores::seconds_per_click() const {
  return mean_over(trials,
                   [](const ClickTrial& trial) { return seconds_for(trial, most_clicks); }) /
         mean_over(trials, [](const ClickTrial& trial) { return trial.seconds.size(); });
}

double ClickScores::seconds_per_animal(double target) const {
  const auto clicking = [&](const ClickTrial& t) { return seconds_for(t, t.clicks_to(target)); };
  return image_seconds / static_cast<double>(trials.size()) + mean_over(trials, clicking);
}

PlotLine ClickScores::curve(std::string name) const {
  PlotLine line{std::move(name)};
  for (int clicks = 1; clicks <= most_clicks; ++clicks) {
    line.points.emplace_back(clicks, mean_iou(clicks));
  }
  return line;
}

ClickScores evaluate_clicks(std::span<const StoredImage> images, const ClickModel& model,
                            const ClickEvaluationOptions& options) {
  ClickScores scores;
  const auto report = [&](std::int64_t done) {
    if (options.progress) options.progress("Clicking", done, std::ssize(images));
  };
  for (int i = 0; i < std::ssize(images); ++i) {
    AnnotatedImage image = images[i].read();
    std::erase_if(image.animals, [&](const Animal& animal) {
      return overlap(animal.mask, image.ignored) == animal.mask.area();
    });
    if (image.animals.empty()) continue;
    const Image picture = read_image(image.file);
    const Outliner outline = timed(scores.image_seconds, [&] { return model(picture); });
    ++scores.images;
    for (const Animal& animal : image.animals) {
      report(i);
      scores.trials.push_back(run_trial(image, animal, outline, options));
    }
  }
  report(std::ssize(images));
  if (scores.trials.empty())
    throw InputError("No animal has a mask or a polygon to measure against");
  return scores;
}

}  // namespace herdmask
