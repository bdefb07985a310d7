#include "engine/between.h"

#include <algorithm>
#include <set>

namespace herdmask {
namespace {

/// One less the IoU of what the two directions carry to a frame.
constexpr float most_disagreement = 0.1F;

/// Each animal's worst disagreement.
using Disagreements = std::map<int, float>;

class Filler {
 public:
  explicit Filler(Stretch& stretch) : stretch_(stretch), frames_(stretch.frames) {
    const View view = stretch.view.value_or(View::whole(frames_[0].grey.size()));
    for (const Stretch::Frame& frame : frames_)
      pictures_.push_back(Flow::picture(frame.grey, view));
    view_ = view;
  }

  /// Fills in `ids` on the frames between `first` and `last`.
  Disagreements fill(int first, int last, const std::set<int>& ids) {
    if (last - first < 2) return {};
    Disagreements worst = carry(first, last, ids);
    const int middle = (first + last) / 2;
    Shapes& shapes = frames_[middle].shapes;
    std::set<int> disputed;
    Shapes expected;
    for (const auto& [id, disagreement] : worst) {
      if (disagreement <= most_disagreement) continue;
      disputed.insert(id);
      for (const int at : {middle, last, first}) {
        if (frames_[at].shapes.contains(id)) expected.emplace(id, frames_[at].shapes.at(id));
      }
      shapes.erase(id);
    }
    if (disputed.empty()) return worst;

    for (auto& [id, shape] :
         KeyFrame::outline(*stretch_.networks, stretch_.tracks, *frames_[middle].input, expected)) {
      // Flow knows whose animal is whose, so a track that strays onto another's is not believed.
      const bool strayed = std::ranges::any_of(shapes, [&](const auto& other) {
        return iou(shape, other.second) > std::max(0.5F, iou(shape, expected.at(id)));
      });
      shapes[id] = strayed ? expected.at(id) : std::move(shape);
    }
    fill(first, middle, disputed);
    fill(middle, last, disputed);
    return worst;
  }

 private:
  Disagreements carry(int first, int last, const std::set<int>& ids) {
    std::vector<Disagreements> by_frame(last - first - 1);
    cv::parallel_for_(cv::Range(first + 1, last), [&](const cv::Range& range) {
      for (int at = range.start; at < range.end; ++at)
        by_frame[at - first - 1] = carry_to(at, first, last, ids);
    });
    Disagreements worst;
    for (const Disagreements& of_frame : by_frame) {
      for (const auto& [id, disagreement] : of_frame) worst[id] = std::max(worst[id], disagreement);
    }
    return worst;
  }

  Disagreements carry_to(int at, int first, int last, const std::set<int>& ids) {
    Stretch::Frame& frame = frames_[at];
    const Flow forward = first == 0 && frame.to_start
                             ? *frame.to_start
                             : Flow(pictures_[at], pictures_[first], view_);
    const Flow backward(pictures_[at], pictures_[last], view_);
    Disagreements disagreements;
    for (const int id : ids) {
      frame.shapes.erase(id);
      if (!frames_[first].shapes.contains(id) && !frames_[last].shapes.contains(id)) continue;
      const Shape from_before = forward.carry(shape_or_none(frames_[first].shapes, id));
      const Shape from_after = backward.carry(shape_or_none(frames_[last].shapes, id));
      disagreements[id] = 1 - iou(from_before, from_after);
      Shape shape = Flow::blend(forward, from_before, backward, from_after,
                                static_cast<float>(at - first) / (last - first));
      shape.score *= 1 - disagreements[id] / 2;
      if (!shape.empty()) frame.shapes[id] = std::move(shape);
    }
    return disagreements;
  }

  Stretch& stretch_;
  std::vector<Stretch::Frame>& frames_;
  View view_;
  std::vector<cv::Mat1b> pictures_;
};

}  // namespace

float Stretch::fill() {
  std::set<int> ids;
  for (const Frame* end : {&frames.front(), &frames.back()}) {
    for (const auto& [id, shape] : end->shapes) ids.insert(id);
  }
  const int last = static_cast<int>(frames.size()) - 1;
  if (ids.empty() || last < 2) return 0;
  std::vector<float> disagreements;
  for (const auto& [id, disagreement] : Filler(*this).fill(0, last, ids))
    disagreements.push_back(disagreement);
  for (int at = 1; at < last; ++at) share_out(frames[at].shapes);
  // In a herd, the few restless animals get frames of their own, and do not set the pace.
  std::ranges::sort(disagreements);
  return disagreements[disagreements.size() * 3 / 4] / most_disagreement;
}

}  // namespace herdmask
