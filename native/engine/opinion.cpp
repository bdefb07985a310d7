#include "engine/opinion.h"

#include <algorithm>
#include <cmath>

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "common/limits.h"
#include "nets/fcn/octagon.h"

namespace herdmask {
namespace {

using fcn::Octagon;

constexpr double least_core = 0.15;
/// Votes that are this alike are for one animal.
constexpr double same_animal = 0.55;
/// A token whose vote is less like every candidate belongs to none.
constexpr double least_likeness = 0.2;
constexpr float outside = -8;

/// One token's belief about the animal that it lies on.
struct Vote {
  cv::Point token;
  float core = 0;
  Octagon extent;
};

struct Votes {
  std::vector<Vote> all;
  std::vector<Vote> peaks;  ///< The strongest first.
};

Votes votes_of(const fcn::Maps& maps, const cv::Mat1f& foreground) {
  const Tensor cores = maps.core[0][0].sigmoid().cpu().contiguous();
  const Tensor reaches = maps.reach[0].cpu();
  const auto reach = reaches.accessor<float, 3>();
  const cv::Mat1f core = as_map(cores);
  cv::Mat1f highest;
  cv::dilate(core, highest, {});
  const int cells = foreground.cols / core.cols;
  Votes votes;
  for (int y = 0; y < core.rows; ++y) {
    for (int x = 0; x < core.cols; ++x) {
      const cv::Mat1f own = foreground(cv::Rect(x * cells, y * cells, cells, cells));
      if (core(y, x) < least_core && *std::max_element(own.begin(), own.end()) < 0) continue;
      Vote vote{{x, y}, core(y, x), Octagon::of({x + 0.5F, y + 0.5F})};
      for (int side = 0; side < 8; ++side) vote.extent.sides[side] += reach[side][y][x];
      votes.all.push_back(vote);
      if (vote.core >= least_core && vote.core >= highest(y, x)) votes.peaks.push_back(vote);
    }
  }
  std::ranges::stable_sort(votes.peaks, std::greater(), &Vote::core);
  return votes;
}

/// A peak for each animal, with the mean extent of the votes that agree with it.
std::vector<Vote> elected(const Votes& votes) {
  std::vector<Vote> animals;
  for (Vote peak : votes.peaks) {
    if (std::ssize(animals) == limits::animals_per_frame) break;
    Octagon sum;
    float weight = 0;
    for (const Vote& vote : votes.all) {
      if (vote.extent.likeness(peak.extent) < same_animal && vote.token != peak.token) continue;
      weight += vote.core * vote.core;
      for (int side = 0; side < 8; ++side)
        sum.sides[side] += vote.core * vote.core * vote.extent.sides[side];
    }
    for (int side = 0; side < 8; ++side) peak.extent.sides[side] = sum.sides[side] / weight;
    const auto same = [&](const Vote& other) {
      return other.extent.likeness(peak.extent) > same_animal;
    };
    if (std::ranges::none_of(animals, same)) animals.push_back(peak);
  }
  return animals;
}

/// For each token, the animal that its vote is most like, or -1.
cv::Mat1i owners_of(const Votes& votes, const std::vector<Vote>& animals, cv::Size tokens) {
  cv::Mat1i owners(tokens, -1);
  for (const Vote& vote : votes.all) {
    float best = 0;
    for (int index = 0; index < std::ssize(animals); ++index) {
      const float likeness = vote.extent.likeness(animals[index].extent);
      // A faint peak must not take a sure animal's flank.
      const float claim = likeness * std::sqrt(animals[index].core);
      if (likeness < least_likeness || claim <= best) continue;
      best = claim;
      owners(vote.token) = index;
    }
  }
  return owners;
}

}  // namespace

Opinion Opinion::of(const fcn::Maps& maps, cv::Rect view) {
  const auto whole_map = [&](const Tensor& map) {
    return LogitMap{as_map(map.cpu().contiguous()).clone(), view};
  };
  Opinion opinion{whole_map(maps.foreground[0][0])};
  for (std::int64_t index = 0; maps.classes.defined() && index < maps.classes.size(1); ++index)
    opinion.classes.push_back(whole_map(maps.classes[0][index]));

  const cv::Mat1f& foreground = opinion.foreground.logits;
  const cv::Size tokens(maps.core.size(3), maps.core.size(2));
  const int cells = foreground.cols / tokens.width;
  const Votes votes = votes_of(maps, foreground);
  const std::vector<Vote> animals = elected(votes);
  const cv::Mat1i owners = owners_of(votes, animals, tokens);
  opinion.claims = {cv::Mat1f::zeros(tokens), view};
  const auto in_image = [&](cv::Point2f token) {
    return cv::Point2f(view.x + token.x * view.width / tokens.width,
                       view.y + token.y * view.height / tokens.height);
  };
  for (int index = 0; index < std::ssize(animals); ++index) {
    const Vote& animal = animals[index];
    const cv::Mat1b owned = owners == index;
    opinion.claims.logits.setTo(animal.core, owned);
    const cv::Rect own = cv::boundingRect(owned);
    if (own.empty()) continue;
    const cv::Rect part = (own + cv::Size(2, 2) - cv::Point(1, 1)) & cv::Rect({}, tokens);
    cv::Mat1f logits = foreground(cv::Rect(part.tl() * cells, part.size() * cells)).clone();
    for (int y = 0; y < logits.rows; ++y) {
      for (int x = 0; x < logits.cols; ++x) {
        if (owners(part.y + y / cells, part.x + x / cells) != index)
          logits(y, x) = std::max(outside, -std::abs(logits(y, x)));
      }
    }
    const cv::Rect2f box = animal.extent.box();
    opinion.candidates.push_back(
        {in_image(cv::Point2f(animal.token) + cv::Point2f(0.5F, 0.5F)),
         cv::Rect2f(in_image(box.tl()), in_image(box.br())) & cv::Rect2f(view),
         animal.core,
         {logits, {in_image(part.tl()), in_image(part.br())}}});
  }
  return opinion;
}

int Opinion::class_of(const Mask& mask) const {
  if (classes.empty() || mask.empty()) return 0;
  const cv::Size grid(24, 24);
  const cv::Mat1b inside = resized(mask.pixels(), grid) > 0;
  std::vector<double> votes(classes.size());
  std::ranges::transform(classes, votes.begin(), [&](const LogitMap& map) {
    return cv::mean(map.sampled(mask.box(), grid), inside)[0];
  });
  return static_cast<int>(std::ranges::max_element(votes) - votes.begin());
}

}  // namespace herdmask
