#include "engine/ua_mhff_training.h"

#include <algorithm>
#include <optional>

#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>

#include "kernels/parallel.h"
#include "learn/losses.h"
#include "learn/training.h"
#include "measure/clicker.h"
#include "measure/iou.h"
#include "nets/ua_mhff/network.h"

namespace herdmask {
namespace {

using learn::Photo;
using learn::Random;
using learn::Scene;
using learn::SceneMaker;
using learn::void_id;

/// The paper's sample: a photo scaled until its shorter side fits, then a random square of it.
/// Half of the squares zoom in on the animal instead, as the network does for a small one in use.
std::pair<Scene, int> square_of_photo(const SceneMaker& maker, int side, Random& random) {
  const Photo& photo = random.pick(maker.photos());
  const Photo::Subject& subject = random.pick(photo.subjects());
  const double length = std::max(subject.box.width, subject.box.height);
  double zoom = 1.0 * side / std::min(photo.size().width, photo.size().height);
  if (random.chance(0.5))
    zoom = std::max(zoom, std::min(3.0, side * random.between(0.5, 0.8) / length));
  const double slack = std::max(side / zoom - length, 0.0) / 2;
  const learn::View view{
      .size = {side, side},
      .centre = {subject.box.x + subject.box.width / 2.0 + random.between(-slack, slack),
                 subject.box.y + subject.box.height / 2.0 + random.between(-slack, slack)},
      .zoom = zoom,
      .mirrored = random.chance(0.5)};
  Scene scene = look(photo.scene(), kept_inside(view, photo.size()));
  scene.image = relight(scene.image, 0.5, random);
  return {scene, subject.id};
}

std::pair<Scene, int> generated_square(const SceneMaker& maker, int side, Random& random) {
  Scene scene = maker.generated({side, side}, side * random.between(0.35, 0.9), random);
  int id = 0;
  double best = 0;
  for (const auto& subject : learn::subjects_of(scene.ids)) {
    const double claim = subject.area * random.scale(1, 4);
    if (claim > best) std::tie(best, id) = std::pair{claim, subject.id};
  }
  return {scene, id};
}

/// One animal being outlined, for as many steps as it is clicked on.
struct Session {
  Session(const SceneMaker& maker, int side, double generated, Random& random) {
    // A sliver is no use, but if the data has nothing larger it must do in the end.
    for (int least = side * side / 200; truth.area() <= least; least = least * 3 / 4 - 1) {
      const auto [scene, id] = random.chance(generated) ? generated_square(maker, side, random)
                                                        : square_of_photo(maker, side, random);
      image = scene.image;
      truth = Mask(image.size(), (scene.ids == id) & (scene.ids > 0));
      ignored = Mask(image.size(), scene.ids == void_id);
    }
    target = truth.full() / 255;
    target.setTo(void_id, ignored.full());

    if (random.chance(0.4)) {
      click_on(Mask(image.size()), random);
      return;
    }
    cv::RNG generator(random.engine()());
    const ClickMargins margins = ClickMargins::draw(generator);
    for (const bool positive : {true, false}) {
      // From 1 to 10 positive and 0 to 10 negative clicks. Few matter most, so few are likeliest.
      const int count = static_cast<int>(random.scale(1, positive ? 11 : 12)) - (positive ? 0 : 1);
      for (int made = 0; made < count; ++made) {
        const auto click = random_click(truth, ignored, positive, clicks, margins, generator);
        if (click) clicks.push_back(*click);
      }
    }
  }

  bool click_on(const Mask& predicted, Random& random) {
    const ClickMode mode = random.chance(0.3) ? ClickMode::off_centre : ClickMode::centre;
    const auto click = Clicker(truth, ignored, mode, random.engine()()).next(predicted, clicks);
    if (click) clicks.push_back(*click);
    return click.has_value();
  }

  bool carry_on(Random& random) {
    if (random.chance(0.3) || clicks.size() >= 20) return false;
    const Mask predicted(image.size(),
                         cv::Mat1b(image.rows, image.cols, answer.data_ptr<std::uint8_t>()));
    return iou(predicted, truth, ignored) < 0.95 && click_on(predicted, random);
  }

  Image image;
  Mask truth, ignored;
  cv::Mat1b target;  ///< 0, 1 or void_id.
  std::vector<Click> clicks;
  Tensor answer;
};

using Group = std::vector<std::optional<Session>>;

learn::Lesson lesson_for(const ua_mhff::Network& network, Group& group, c10::Device device) {
  std::vector<Tensor> images;
  std::vector<Tensor> targets;
  std::vector<std::vector<Click>> clicks;
  for (const auto& session : group) {
    const std::int64_t side = session->image.rows;
    images.push_back(at::from_blob(session->image.data, {side, side, 3}, at::kByte));
    targets.push_back(at::from_blob(session->target.data, {1, side, side}, at::kByte));
    clicks.push_back(session->clicks);
  }
  return [&network, &group, clicks, rgb = at::stack(images).to(device),
          target = at::stack(targets).to(device)] {
    const Tensor logits = network(rgb, clicks);
    const Tensor answers = (logits > 0).to(at::kByte).contiguous().cpu();
    for (std::int64_t index = 0; index < std::ssize(group); ++index)
      group[index]->answer = answers[index];
    return learn::cross_entropy(logits, (target == 1).to(at::kFloat),
                                (target != void_id).to(at::kFloat))
        .mean();
  };
}

}  // namespace

learn::Trained train_ua_mhff(const ModelOptions& machine, const ua_mhff::NetworkConfig& config,
                             const SceneMaker& maker, const learn::Course& course) {
  const Runtime runtime = Runtime::choose(machine.device, machine.precision, machine.threads);
  const learn::Schedule& schedule = course.schedule;
  Parameters parameters(runtime, schedule.seed);
  const ua_mhff::Network network({parameters}, config);
  // Batches take turns, so that one can be clicked on while another is being learned from.
  std::vector<Group> groups(8, Group(schedule.batch));
  const auto curriculum = [&](const learn::Moment& moment) {
    Group& group = groups[moment.step % groups.size()];
    for_each_task(schedule.batch, [&](std::int64_t index) {
      Random random(schedule.seed, moment.step, index);
      if (group[index] && group[index]->carry_on(random)) return;
      group[index].emplace(maker, config.side, course.generated, random);
    });
    return lesson_for(network, group, runtime.device);
  };
  std::vector<float> losses = learn::train(parameters, curriculum, course);
  const NetworkFile file{parameters.tensors(), settings_of(config)};
  return {file.halved().serialize(ua_mhff::network_file), std::move(losses)};
}

}  // namespace herdmask
