#include "engine/propagator.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <ranges>

#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "common/limits.h"
#include "engine/between.h"
#include "engine/frame_result.h"
#include "engine/lookout.h"

namespace herdmask {
namespace {

/// Frames from one key frame to the next.
constexpr int most_spacing = 16;
/// A frame becomes a key frame once an animal has moved by this share of its size.
constexpr float most_motion = 0.15F;
/// An animal that ends up further from where flow put it, by IoU, may have been outrun.
constexpr float least_continuity = 0.45F;
constexpr std::size_t most_waiting_pixels = 50'000'000;
constexpr int frames_between_searches = 8;

/// The frames to the next key frame, after a stretch of `taken` that went as the others say.
int next_spacing(int spacing, int taken, float continuity, float strain) {
  if (continuity < 0.7F) return std::max(1, taken / 2);
  // Two costs little even if flow fails again, as the frame between then gets the networks.
  if (strain > 1) return std::max(2, taken * 2 / 3);
  if (strain >= 0.75F || continuity <= 0.8F || taken < spacing) return spacing;
  return std::min(most_spacing, spacing + (strain < 0.4F && taken > 1 ? 2 : 1));
}

struct Waiting {
  FrameToTrack input;
  cv::Mat1b grey;
  Scene scene;  ///< As of this frame.
  bool after_cut = false;
  /// To the last key frame, once computed.
  std::optional<Flow> flow;
  Shapes carried;
};

}  // namespace

struct Propagator::State : TrackingState {
  State(std::shared_ptr<const Model> model, const PropagatorOptions& options, TrackingState start)
      : TrackingState(std::move(start)), lookout(std::move(model), options, *this) {}

  Lookout lookout;
  Eyes eyes = lookout.eyes();
  std::deque<Waiting> waiting;

  void take(FrameToTrack frame);
  /// Gives out frames for as long as the next key frame is among those waiting.
  std::vector<TrackedFrame> advance(bool no_more_frames);

 private:
  [[nodiscard]] std::optional<View> flow_view() const;
  /// To the last key frame; null if no animal was to be seen there.
  const Flow* flow_of(Waiting& frame) const;
  [[nodiscard]] bool searching() const;
  /// Whether a frame has to be a key frame, however little has moved.
  [[nodiscard]] bool brings_news(const FrameToTrack& frame) const {
    return !frame.labelled.empty() || frame.find_new != watch.finding;
  }
  /// Gives out the first waiting frame if it shows nothing that the last key frame did not.
  bool pass_still_frame(std::vector<TrackedFrame>& results);
  /// Whether flow has carried an animal too far to go on.
  bool moved_far(Waiting& frame) const;
  std::optional<std::size_t> next_key_frame(bool no_more_frames);
  [[nodiscard]] bool search_due(int frames_on) const {
    return frames_since_search + frames_on >= frames_between_searches;
  }
  [[nodiscard]] KeyFrame::Hints hints_for(std::size_t key) const;
  /// Gives out the frames up to the waiting one at `key`, or up to a nearer one if that is too far.
  void move_to(std::size_t key, std::vector<TrackedFrame>& results);
  [[nodiscard]] std::vector<int> ids() const;
};

void Propagator::State::take(FrameToTrack frame) {
  const cv::Size size = frame.image.size();
  const cv::Mat1b& last = waiting.empty() ? grey : waiting.back().grey;
  if (size.empty() || (!last.empty() && last.size() != size)) {
    throw InputError("Frame {} is {}x{}, but the frames before it are {}x{}", frame.index,
                     size.width, size.height, last.cols, last.rows);
  }
  if (frame.labelled.size() > limits::animals_per_frame) {
    throw LimitError("{} animals on frame {} are past the limit of {}", frame.labelled.size(),
                     frame.index, limits::animals_per_frame);
  }
  for (const Animal& animal : frame.labelled) {
    if (!animal.mask.empty()) Prompt{.mask = animal.mask}.check(size);
  }
  Waiting next{.input = std::move(frame), .scene = waiting.empty() ? scene : waiting.back().scene};
  cv::cvtColor(next.input.image, next.grey, cv::COLOR_RGB2GRAY);
  next.after_cut = next.scene.cuts_to(next.grey);
  waiting.push_back(std::move(next));
}

std::optional<View> Propagator::State::flow_view() const {
  std::vector<Whereabouts> places;
  for (const auto& [id, track] : tracks) {
    const Course& course = track.course;
    if (course.status == Course::Status::seen)
      places.push_back({grown(course.box, most_motion * course.size / 2), course.size});
    if (course.lost() && course.frames_unseen <= Course::brief_loss)
      places.push_back(course.whereabouts(grey.size()));
  }
  if (places.empty()) return {};
  return View::round(places, grey.size());
}

const Flow* Propagator::State::flow_of(Waiting& frame) const {
  const std::optional<View> view = flow_view();
  if (view && !frame.flow) {
    frame.flow.emplace(Flow::picture(frame.grey, *view), Flow::picture(grey, *view), *view);
    frame.carried = frame.flow->still() ? shapes : frame.flow->carry(shapes);
    for (auto& [id, shape] : frame.carried) shape.origin = Origin::carried;
  }
  return frame.flow ? &*frame.flow : nullptr;
}

bool Propagator::State::searching() const {
  return watch.finding ||
         std::ranges::any_of(tracks, [](const auto& entry) { return entry.second.course.lost(); });
}

bool Propagator::State::pass_still_frame(std::vector<TrackedFrame>& results) {
  Waiting& frame = waiting.front();
  if (frame.after_cut || brings_news(frame.input) || (searching() && search_due(1))) return false;
  if (flow_of(frame) == nullptr || !frame.flow->still()) return false;
  results.push_back(result_of(frame.input, frame.carried, ids()));
  for (auto& [id, track] : tracks) {
    if (track.course.lost()) track.course.advance(1);
  }
  frames_since_search = std::min(frames_since_search + 1, frames_between_searches);
  ++frames;
  scene = frame.scene;
  waiting.pop_front();
  return true;
}

bool Propagator::State::moved_far(Waiting& frame) const {
  flow_of(frame);
  return std::ranges::any_of(shapes, [&](const auto& entry) {
    const auto carried = frame.carried.find(entry.first);
    return carried == frame.carried.end() ||
           cv::norm(centre_of(carried->second.box) - centre_of(entry.second.box)) >
               most_motion * tracks.at(entry.first).course.size;
  });
}

std::optional<std::size_t> Propagator::State::next_key_frame(bool no_more_frames) {
  if (eyes.networks == nullptr) return 0;  // The head is run on every frame.
  const int fit_in_memory = std::max<std::size_t>(2, most_waiting_pixels / (grey.total() + 1));
  const int limit = std::min(
      {spacing, fit_in_memory,
       searching() ? std::max(2, frames_between_searches - frames_since_search) : spacing});
  for (std::size_t index = 0; index < waiting.size(); ++index) {
    Waiting& frame = waiting[index];
    if (frame.after_cut) return index == 0 ? 0 : index - 1;
    const bool far = moved_far(frame);
    if (far || brings_news(frame.input) || std::cmp_greater_equal(index + 1, limit)) return index;
  }
  if (no_more_frames) return waiting.size() - 1;
  return {};
}

std::vector<int> Propagator::State::ids() const {
  const auto keys = std::views::keys(tracks);
  return {keys.begin(), keys.end()};
}

KeyFrame::Hints Propagator::State::hints_for(std::size_t key) const {
  const Waiting& frame = waiting[key];
  const int taken = static_cast<int>(key) + 1;
  return {frame.carried, &shapes, frame.flow ? &*frame.flow : nullptr, taken, search_due(taken)};
}

void Propagator::State::move_to(std::size_t key, std::vector<TrackedFrame>& results) {
  if (waiting[key].after_cut) {
    for (auto& [id, track] : tracks) track.course.status = Course::Status::ended;
  }
  flow_of(waiting[key]);
  const Waiting& last = waiting[key];
  const KeyFrame::Hints hints = hints_for(key);
  const KeyFrame found(eyes, tracks, last.input, hints);
  if (key > 0 && found.continuity() < least_continuity) return move_to(key / 2, results);

  Stretch stretch{eyes.networks, tracks, flow_view()};
  std::vector<int> known = ids();
  const int taken = hints.frames_since;
  found.commit(tracks);
  frames += taken;
  const Shapes present = lookout.review(last.input, found, hints);
  // A newcomer came in somewhere along the stretch, while a first label starts on its own frame.
  for (const int id : present | std::views::keys | std::views::reverse) {
    if (id < 0 && !std::ranges::contains(known, id)) known.insert(known.begin(), id);
  }
  Shapes ending = present;
  std::erase_if(ending,
                [&](const auto& entry) { return !std::ranges::binary_search(known, entry.first); });
  stretch.frames.push_back({.grey = grey, .shapes = shapes});
  for (Waiting& frame : waiting | std::views::take(key)) {
    stretch.frames.push_back({&frame.input, frame.grey, std::move(frame.flow)});
  }
  stretch.frames.push_back({.grey = last.grey, .shapes = ending});
  const float strain = stretch.fill();

  for (std::size_t index = 0; index < key; ++index) {
    results.push_back(result_of(waiting[index].input, stretch.frames[index + 1].shapes, known));
  }
  results.push_back(result_of(last.input, present, ids()));
  // A person should see where a track stops or resumes.
  const bool same_animals = std::ranges::equal(std::views::keys(ending), std::views::keys(shapes));
  if (last.input.labelled.empty() && !same_animals) results.back().doubt = 1;

  std::erase_if(tracks, [](const auto& entry) {
    return entry.first < 0 && entry.second.course.status == Course::Status::ended;
  });
  spacing = next_spacing(spacing, taken, found.continuity(), strain);
  frames_since_search = search_due(taken) ? 0 : frames_since_search + taken;
  if (found.lost_any()) frames_since_search = frames_between_searches;
  grey = last.grey;
  scene = last.scene;
  shapes = present;
  waiting.erase(waiting.begin(), waiting.begin() + taken);
  for (Waiting& frame : waiting) {
    frame.flow.reset();
    frame.carried.clear();
  }
}

std::vector<TrackedFrame> Propagator::State::advance(bool no_more_frames) {
  std::vector<TrackedFrame> results;
  while (!waiting.empty()) {
    if (pass_still_frame(results)) continue;
    const std::optional<std::size_t> key = next_key_frame(no_more_frames);
    if (!key) break;
    move_to(*key, results);
  }
  return results;
}

Propagator::Propagator(std::shared_ptr<const Model> model, const PropagatorOptions& options)
    : state_(std::make_unique<State>(std::move(model), options, TrackingState{})) {}

Propagator::Propagator(std::shared_ptr<const Model> model, std::string_view checkpoint,
                       const PropagatorOptions& options) {
  // Only SAM's memories have to be on its device.
  const at::Device device =
      model->xception_fcn() != nullptr ? at::kCPU : model->networks().runtime.device;
  TrackingState start = TrackingState::parse(checkpoint, device);
  state_ = std::make_unique<State>(std::move(model), options, std::move(start));
}

Propagator::~Propagator() = default;

std::vector<TrackedFrame> Propagator::push(FrameToTrack frame) {
  state_->lookout.enter();
  state_->take(std::move(frame));
  return state_->advance(false);
}

std::vector<TrackedFrame> Propagator::finish() {
  state_->lookout.enter();
  return state_->advance(true);
}

TrackedFrame Propagator::step(FrameToTrack frame) {
  state_->lookout.enter();
  state_->take(std::move(frame));
  return state_->advance(true).back();
}

std::string Propagator::checkpoint() const { return state_->serialize(); }

}  // namespace herdmask
