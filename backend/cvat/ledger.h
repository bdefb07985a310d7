#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "cvat/job.h"
#include "jobs/state_folder.h"

namespace herdmask::cvat {

/// The record of what herdmask has put in one job. Shapes are known by a hash of their content and
/// not by id. So the record can be saved before they are sent, and holds whenever the run is cut
/// off; any edit makes a shape the person's; and shapes of an earlier run that come back from a
/// stale browser tab are still ours.
class Ledger {
 public:
  /// Locks the job's folder under `root`. Throws InputError if another run holds it.
  Ledger(const std::filesystem::path& root, const Job& job);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

  /// The same for a shape as it is sent and as CVAT gives it back.
  [[nodiscard]] std::uint64_t fingerprint(const Json& shape) const;
  [[nodiscard]] bool made(const Json& shape) const { return made_.contains(fingerprint(shape)); }
  void note_made(const Json& shape) { made_.insert(fingerprint(shape)); }

  /// Keeps the last few states of the job's annotations, as they were before a write.
  void back_up(const Json& annotations) const;
  void save() const;

  /// By the id of a person's shape: the group of the masks that were tracked from it.
  std::map<Id, Id> mask_groups;
  /// The tags that have had their run.
  std::set<Id> answered_tags;
  /// By frame: the fingerprints of the shapes that labelling last put there, and of those that it
  /// was replacing.
  std::map<int, std::vector<std::multiset<std::uint64_t>>> labelled;

 private:
  const Job& job_;
  StateFolder folder_;
  std::set<std::uint64_t> made_;
};

}  // namespace herdmask::cvat
