#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <sstream>
#include <vector>

#include "jobs/tracker.h"

namespace herdmask {

inline Mask pixels_coloured(const Image& image, const cv::Scalar& colour) {
  cv::Mat1b pixels;
  cv::inRange(image, colour - cv::Scalar::all(40), colour + cv::Scalar::all(40), pixels);
  return {image.size(), pixels};
}

/// Follows each animal by its colour. Like the propagator it holds frames back, and its scores
/// depend on all that came before and on what it holds, so a wrong resumption shows.
class StandInTracker final : public Tracker {
 public:
  explicit StandInTracker(std::string_view checkpoint) {
    std::istringstream in{std::string(checkpoint)};
    in >> history_;
    for (int id = 0; in >> id;) in >> colours_[id][0] >> colours_[id][1] >> colours_[id][2];
  }

  std::vector<TrackedFrame> push(FrameToTrack frame) override {
    held_.push_back(std::move(frame));
    if (held_.size() < 5 && held_.back().labelled.empty()) return {};
    return give_out(held_.size() - 1);
  }

  std::vector<TrackedFrame> finish() override { return give_out(held_.size()); }

  [[nodiscard]] std::string checkpoint() const override {
    std::ostringstream out;
    out << history_;
    for (const auto& [id, rgb] : colours_) {
      out << ' ' << id << ' ' << rgb[0] << ' ' << rgb[1] << ' ' << rgb[2];
    }
    return out.str();
  }

 private:
  std::vector<TrackedFrame> give_out(std::size_t count) {
    std::vector<TrackedFrame> frames;
    for (std::size_t i = 0; i < count; ++i) {
      history_ = history_ * 31 + held_.back().index + 7 * held_.back().labelled.size();
      frames.push_back(track(held_[i]));
    }
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count));
    return frames;
  }

  TrackedFrame track(const FrameToTrack& frame) {
    std::map<int, Animal> given;
    for (const Animal& label : frame.labelled) {
      given[label.id] = label;
      history_ += label.mask.area();
      if (!label.mask.empty())
        colours_[label.id] = cv::Vec3i(cv::Vec3d(cv::mean(frame.image, label.mask.full()).val));
    }
    Image free = frame.image.clone();
    for (const Mask& mask : frame.taken) free.setTo(0, mask.full());
    for (const Animal& label : frame.labelled) free.setTo(0, label.mask.full());

    for (int channel = 0; channel < 3 && frame.find_new; ++channel) notice(free, channel);

    const float doubt = static_cast<float>(history_ % 1009) / 2018;
    TrackedFrame tracked{.index = frame.index, .doubt = doubt};
    for (const auto& [id, rgb] : colours_) {
      const Mask mask = pixels_coloured(free, cv::Scalar(rgb[0], rgb[1], rgb[2]));
      free.setTo(0, mask.full());
      const Animal found{id, mask, 1 - doubt, mask.empty() ? Origin::absent : Origin::computed};
      tracked.animals.push_back(given.contains(id) ? given[id] : found);
    }
    return tracked;
  }

  /// Starts a track for a pure colour that shows and has none.
  void notice(const Image& image, int channel) {
    cv::Vec3i rgb;
    rgb[channel] = 255;
    const bool tracked =
        std::ranges::any_of(colours_, [&](const auto& entry) { return entry.second == rgb; });
    if (tracked || pixels_coloured(image, cv::Scalar(rgb[0], rgb[1], rgb[2])).empty()) return;
    colours_[std::min(0, colours_.empty() ? 0 : colours_.begin()->first) - 1] = rgb;
  }

  std::vector<FrameToTrack> held_;
  std::map<int, cv::Vec3i> colours_;
  std::uint64_t history_ = 0;
};

/// Outlines all that has the colour of the first click, or of the box's centre.
inline Tracking stand_in_tracking() {
  return {.version = "stand-in",
          .start = [](std::string_view state) { return std::make_unique<StandInTracker>(state); },
          .outline =
              [](const Image& image, const Prompt& prompt) {
                const cv::Point2f at =
                    prompt.box ? (prompt.box->tl() + prompt.box->br()) / 2 : prompt.clicks.at(0).at;
                return pixels_coloured(image, image(Click{at}.pixel(image.size())));
              }};
}

}  // namespace herdmask
