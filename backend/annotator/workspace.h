#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "annotator/clip.h"

namespace herdmask::annotator {

/// A photo, or one frame of a video.
struct Subject {
  Item item;
  std::shared_ptr<Clip> clip;  ///< Null for a photo.
  int frame = 0;
};

/// The open folder, and those of its videos that are in use. Any thread may use it.
class Workspace {
 public:
  Workspace(Folder& folder, Inference& inference) : folder_(folder), inference_(inference) {}

  [[nodiscard]] Folder& folder() const { return folder_; }

  /// `frame` counts only in a video.
  Subject subject(const std::string& key, int frame);
  /// Stops all work on a video.
  void close(const Item& video);

  [[nodiscard]] Sheet sheet(const Subject& subject) const;
  [[nodiscard]] Picture picture(const Subject& subject) const;
  /// A JPEG file of what the model sees.
  [[nodiscard]] std::string jpeg(const Subject& subject) const;

 private:
  Folder& folder_;
  Inference& inference_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Clip>> clips_;  ///< The last used first.
};

}  // namespace herdmask::annotator
