#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "media/frame_source.h"

namespace herdmask {

/// Decodes frames on a thread of its own, a few ahead of their use.
class ReadAhead {
 public:
  explicit ReadAhead(FrameSource& frames);
  ~ReadAhead();

  /// Reads the first of `upcoming`, and expects the next call to bring the rest. The numbers must
  /// outlive this object.
  Image read(std::span<const int> upcoming);

 private:
  struct Run;

  FrameSource& frames_;
  std::span<const int> expected_;
  std::unique_ptr<Run> run_;
};

}  // namespace herdmask
