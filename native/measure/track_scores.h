#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "geometry/animal.h"

namespace herdmask {

/// One measure over a track's frames, as DAVIS reports it.
struct Statistics {
  double mean = 0;
  double recall = 0;  ///< The share of frames above 0.5.
  double decay = 0;   ///< The first quarter's mean less the last quarter's.

  static Statistics of(std::span<const double> values);
};

/// For one animal, or averaged over several. J and F run from 0 to 1.
struct TrackScore {
  Statistics j;
  Statistics f;
  std::optional<double> t;
  /// How often another id took over the animal, by covering it at an IoU above 0.5.
  int identity_switches = 0;

  [[nodiscard]] double j_and_f() const { return (j.mean + f.mean) / 2; }
};

/// The mean over animals, with their switches added up. DAVIS pools the animals of all videos.
TrackScore mean_score(std::span<const TrackScore> animals);

/// Scores one video's tracks against the true ones with the same ids.
class TrackScorer {
 public:
  /// T takes far longer than the rest, so it can be left out.
  explicit TrackScorer(bool with_t = true) : with_t_(with_t) {}

  /// Takes the next frame to score: DAVIS leaves out a video's first and last. An id is scored from
  /// the first frame that lists it on either side, even with an empty mask.
  void add(std::span<const Animal> truth, std::span<const Animal> predicted);

  /// By id, for those that the truth has listed.
  [[nodiscard]] std::map<int, TrackScore> scores() const;

 private:
  struct History {
    bool is_true = false;
    std::vector<double> j;
    std::vector<double> f;
    std::vector<double> t;
    Mask last_prediction;
    int followed_by = 0;
    int switches = 0;
  };

  bool with_t_;
  std::map<int, History> histories_;
};

}  // namespace herdmask
