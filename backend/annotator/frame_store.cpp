#include "annotator/frame_store.h"

#include <unistd.h>

#include "common/error.h"
#include "jobs/track_segment.h"

namespace herdmask::annotator {

void FrameStore::put(const TrackedFrame& frame) {
  const std::string packed = pack_frame(frame);
  const Place place{end_, packed.size(), ContentKey::of(packed)};
  // After a correction, most frames come again as they were.
  if (places_.at(frame.index).key == place.key) return;
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ ||
      pwrite(fileno(file_.get()), packed.data(), packed.size(), end_) != std::ssize(packed)) {
    throw Error("Cannot keep the tracked frames: the temporary folder is full or read-only");
  }
  places_[frame.index] = place;
  end_ += std::ssize(packed);
}

std::vector<Animal> FrameStore::animals(int index) const {
  const Place& place = places_.at(index);
  if (place.length == 0) return {};
  std::string packed(place.length, '\0');
  if (pread(fileno(file_.get()), packed.data(), packed.size(), place.offset) !=
      std::ssize(packed)) {
    throw Error("Cannot read the tracked frames back from the temporary folder");
  }
  return unpack_frame(packed, size_).animals;
}

}  // namespace herdmask::annotator
