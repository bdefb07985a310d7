#include "jobs/track_segment.h"

#include <cstdint>
#include <cstring>

#include "common/error.h"
#include "geometry/runs.h"

namespace herdmask {
namespace {

// Numbers are stored as they lie in memory: little-endian on every processor that we build for.

template <class... Numbers>
void put(std::string& bytes, Numbers... numbers) {
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

template <class List>
void put_list(std::string& bytes, const List& list) {
  put(bytes, static_cast<std::uint32_t>(list.size()));
  bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
}

const char* take(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) throw Error("The saved tracking results are cut short");
  const char* start = bytes.data();
  bytes.remove_prefix(size);
  return start;
}

template <class... Numbers>
void get(std::string_view& bytes, Numbers&... numbers) {
  (std::memcpy(&numbers, take(bytes, sizeof numbers), sizeof numbers), ...);
}

template <class List>
List get_list(std::string_view& bytes) {
  std::uint32_t count = 0;
  get(bytes, count);
  const std::size_t size = count * sizeof(typename List::value_type);
  const char* start = take(bytes, size);
  List list(count, 0);
  if (size > 0) std::memcpy(list.data(), start, size);
  return list;
}

}  // namespace

std::string pack_segment(const TrackSegment& segment) {
  std::string bytes;
  put(bytes, segment.begin, segment.seen, segment.inputs.high, segment.inputs.low);
  for (const std::string& frame : segment.frames) put_list(bytes, frame);
  return bytes;
}

TrackSegment unpack_segment(std::string_view bytes) {
  TrackSegment segment;
  get(bytes, segment.begin, segment.seen, segment.inputs.high, segment.inputs.low);
  while (!bytes.empty()) segment.frames.push_back(get_list<std::string>(bytes));
  return segment;
}

std::string pack_frame(const TrackedFrame& frame) {
  std::string bytes;
  put(bytes, frame.index, frame.doubt);
  for (const auto& [id, mask, score, origin] : frame.animals) {
    const cv::Rect box = mask.box();
    put(bytes, id, score, origin, box.x, box.y, box.width, box.height);
    if (!mask.empty()) put_list(bytes, to_runs(mask, box));
  }
  return bytes;
}

TrackedFrame unpack_frame(std::string_view bytes, cv::Size size) {
  TrackedFrame frame;
  get(bytes, frame.index, frame.doubt);
  while (!bytes.empty()) {
    auto& [id, mask, score, origin] = frame.animals.emplace_back();
    cv::Rect box;
    get(bytes, id, score, origin, box.x, box.y, box.width, box.height);
    mask = box.empty() ? Mask(size) : from_runs(get_list<Runs>(bytes), box, size);
  }
  return frame;
}

}  // namespace herdmask
