#include "engine/head_sighting.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "geometry/depth.h"

namespace herdmask {
namespace {

/// A candidate is an animal's own if that was expected on this share of it, and nobody's if all
/// together were expected on less than the second.
constexpr float own_share = 0.6F;
constexpr float stranger_share = 0.25F;
constexpr float least_score = 0.4F;
/// How far an outline can lie from where it was expected, as a share of the animal's size.
constexpr float reach = 0.2F;
/// From this hidden share on, a piece can turn up apart from the rest.
constexpr float partly_hidden = 0.15F;

/// Which cells of the foreground's grid each animal is known to have, and which none can have.
struct Claims {
  Claims(const Opinion& opinion, const Shapes& expected);

  [[nodiscard]] cv::Mat1b cells_of(const Shape& shape) const {
    return shape.map.sampled(grid.area, grid.logits.size()) > 0;
  }

  const LogitMap& grid;
  std::map<int, cv::Mat1b> cells;
  std::vector<Shape> strangers;
  cv::Mat1b barred = cv::Mat1b::zeros(grid.logits.size());
};

Claims::Claims(const Opinion& opinion, const Shapes& expected) : grid(opinion.foreground) {
  for (const auto& [id, shape] : expected) cells[id] = cells_of(shape);
  for (const Candidate& candidate : opinion.candidates) {
    Shape shape(candidate.outline, candidate.score, Origin::computed);
    if (shape.empty() || shape.score < least_score) continue;
    std::optional<int> owner;
    float shared_by_all = 0;
    int mostly_inside = 0;
    for (const auto& [id, animal] : expected) {
      const float shared = overlap(shape, animal);
      shared_by_all += shared;
      if (shared > own_share * shape.area) owner = id;
      if (shared > animal.area / 2) ++mostly_inside;
    }
    const cv::Mat1b its_cells = cells_of(shape);
    if (owner && mostly_inside < 2) {
      for (auto& [id, claimed] : cells) claimed.setTo(id == *owner ? 255 : 0, its_cells);
    } else if (shared_by_all < stranger_share * shape.area) {
      barred |= its_cells;
      strangers.push_back(std::move(shape));
    }
  }
}

/// The part of `allowed` that is not in a piece of foreground apart from `claimed`.
cv::Mat1b without_loose_pieces(const cv::Mat1b& allowed, const cv::Mat1f& logits,
                               const cv::Mat1b& claimed) {
  cv::Mat1i pieces;
  std::vector<bool> held(cv::connectedComponents(allowed & (logits > 0), pieces));
  held[0] = true;
  for (int cell = 0; cell < static_cast<int>(pieces.total()); ++cell) {
    if (claimed(cell) != 0) held[pieces(cell)] = true;
  }
  cv::Mat1b kept = allowed.clone();
  for (int cell = 0; cell < static_cast<int>(pieces.total()); ++cell) {
    if (!held[pieces(cell)]) kept(cell) = 0;
  }
  return kept;
}

/// Scored by how little its area depends on the threshold.
Shape shape_within(const LogitMap& foreground, const cv::Mat1b& allowed) {
  LogitMap map{foreground.logits.clone(), foreground.area};
  map.logits.setTo(-Shape::sure, ~allowed & (map.logits > -1));
  const float score = cv::countNonZero(map.logits > 1) / (cv::countNonZero(map.logits > -1) + 1e-3);
  map.tidy();
  return {map, score, Origin::computed};
}

}  // namespace

Shapes share_foreground(const Opinion& opinion, const std::map<int, Whereabouts>& places,
                        const Shapes& expected) {
  const LogitMap& foreground = opinion.foreground;
  const Claims claims(opinion, expected);
  std::map<int, cv::Mat1f> distances;
  cv::Mat1f nearest(foreground.logits.size(), HUGE_VALF);
  for (const auto& [id, claimed] : claims.cells) {
    if (cv::countNonZero(claimed) == 0) continue;
    distances[id] = distance_to_zero(~claimed, Distances::rough);
    distances[id].copyTo(nearest, distances[id] < nearest);
  }

  const float cell = foreground.area.width / foreground.logits.cols;
  Shapes shapes;
  for (const auto& [id, place] : places) {
    Shape shape;
    if (const auto distance = distances.find(id); distance != distances.end()) {
      const float furthest = (reach + std::max(0.0F, place.hidden)) * place.size / cell;
      cv::Mat1b allowed =
          (distance->second <= nearest) & (distance->second <= furthest) & ~claims.barred;
      if (place.hidden < partly_hidden)
        allowed = without_loose_pieces(allowed, foreground.logits, claims.cells.at(id));
      shape = shape_within(foreground, allowed);
    }
    // It is lost, or has outrun the flow. The rules of identity then decide whether this is it.
    if (shape.area <= stranger_share * shape_or_none(expected, id).area) {
      const auto away = [&](const Shape& other) {
        return cv::norm(centre_of(other.box) - centre_of(place.box));
      };
      const auto next = std::ranges::min_element(claims.strangers, {}, away);
      if (next != claims.strangers.end() && place.surroundings().contains(centre_of(next->box)) &&
          (shape.empty() || !(next->box & place.box).empty())) {
        shape = *next;
      }
    }
    if (!shape.empty()) shapes[id] = std::move(shape);
  }
  return shapes;
}

Shapes find_with_head(const OneShot& head, const Image& image,
                      const std::map<int, Whereabouts>& places, const Shapes& expected) {
  const auto values = std::views::values(places);
  const View view = View::round(std::vector(values.begin(), values.end()), image.size());
  return share_foreground(head.look(head.see(image, view.area, view.input_size)), places, expected);
}

}  // namespace herdmask
