#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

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
  /// The same for a job whose images may differ in size.
  static Job read_images(const Api& api, Id id);

  Id id = 0;
  /// The same under any of the server's addresses, and never the same on another server.
  ContentKey key;
  int first = 0;
  int last = 0;  ///< Inclusive.
  std::set<int> deleted;
  cv::Size size;                ///< Of the first frame.
  std::vector<cv::Size> sizes;  ///< Of each frame from `first` on, or empty if they are all alike.
  int chunk_size = 1;
  /// From CVAT 2.20, chunks start at the job's first frame and not at the task's.
  bool has_own_chunks = false;
  std::map<Id, Label> labels;
  std::map<Id, Attribute> attributes;

  [[nodiscard]] bool has(int frame) const {
    return frame >= first && frame <= last && !deleted.contains(frame);
  }
  [[nodiscard]] cv::Size size_of(int frame) const {
    return sizes.empty() ? size : sizes.at(frame - first);
  }
  /// Throws InputError, with the job's labels, if none has this name.
  [[nodiscard]] Id label_named(std::string_view name) const;
  [[nodiscard]] std::string annotations_path() const;

  /// `action` is create, update or delete, and `kind` is shapes or tracks.
  void write(const Api& api, std::string_view action, const char* kind,
             std::span<const Json> objects) const;
  /// Throws InputError, and changes nothing, if the user may only read.
  void check_right_to_write(const Api& api) const;
};

}  // namespace herdmask::cvat
