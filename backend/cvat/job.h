#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include <opencv2/core.hpp>

#include "common/content_key.h"
#include "cvat/api.h"

namespace herdmask::cvat {

using Id = std::int64_t;

struct Label {
  std::string name;
  std::string type;  ///< The shape that it is for, or "any".
};

struct Attribute {
  bool is_mutable = false;
  std::string default_value;
};

/// A CVAT job. Frames are numbered as its annotations are: from 0 over the whole task, whatever
/// frame of the source video that starts at and whatever its step.
struct Job {
  /// Throws InputError for a job that cannot be tracked.
  static Job read(const Api& api, Id id);

  Id id = 0;
  /// The same under any of the server's addresses, and never the same on another server.
  ContentKey key;
  int first = 0;
  int last = 0;  ///< Inclusive.
  std::set<int> deleted;
  cv::Size size;
  int chunk_size = 1;
  /// From CVAT 2.20, chunks start at the job's first frame and not at the task's.
  bool has_own_chunks = false;
  std::map<Id, Label> labels;
  std::map<Id, Attribute> attributes;

  [[nodiscard]] bool has(int frame) const {
    return frame >= first && frame <= last && !deleted.contains(frame);
  }
  /// Throws InputError, with the job's labels, if none has this name.
  [[nodiscard]] Id label_named(std::string_view name) const;
  [[nodiscard]] std::string annotations_path() const;
};

}  // namespace herdmask::cvat
