#pragma once

#include <map>
#include <set>
#include <vector>

#include <nlohmann/json.hpp>

#include "cvat/ledger.h"

namespace herdmask::cvat {

/// A job's frames, by who has drawn on them. Each has the plain shapes and keyframes that are on
/// it.
struct SortedFrames {
  /// Only shapes with one of `labels` count, and those of earlier runs.
  SortedFrames(const Json& annotations, const Job& job, const Ledger& ledger,
               const std::set<Id>& labels);

  /// A person has drawn, changed or deleted a shape there, so all that is left is taken as right.
  std::map<int, std::vector<Json>> finished;
  /// Bare, or just as an earlier run left them. Frames that a track crosses, or that another model
  /// has labelled, are in neither.
  std::map<int, std::vector<Json>> open;
};

std::multiset<std::uint64_t> fingerprints(const std::vector<Json>& shapes, const Ledger& ledger);

}  // namespace herdmask::cvat
