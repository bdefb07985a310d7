#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "formats/annotations.h"
#include "media/frame_source.h"

namespace herdmask {

class Output;

/// What `--format` takes.
std::vector<std::string> format_names();

struct WriteOptions {
  /// One of format_names(). If empty it follows from the path, and for a folder it is png.
  std::string format;
  /// Labels to declare, in this order, whether or not they come up.
  std::vector<std::string> labels;
  /// The video or folder of frames. With it, each image needs only its `frame` and `animals`, and
  /// ids are written as tracks. It has to outlast the writer, which calls only its const methods.
  const FrameSource* frames = nullptr;
  /// Writes ids as tracks even without `frames`.
  bool tracks = false;
  /// The video's file name or address, for the formats that hold one.
  std::string video;
  /// The highest id to come, if known, so that a format that cannot hold it refuses at once.
  int highest_id = 0;
};

/// Takes images one by one, frames in ascending order, in memory that does not grow with them.
///
/// Files appear whole or not at all. Only files that herdmask wrote and nobody changed since are
/// replaced: any other single file is refused on opening, and any other file in a folder is kept,
/// with a warning.
class AnnotationWriter {
 public:
  /// Throws InputError for a path or format that will not do, so make it before long work starts.
  explicit AnnotationWriter(const std::filesystem::path& path, WriteOptions options = {});
  ~AnnotationWriter();

  [[nodiscard]] const Output& output() const;
  /// The name of a frame's file, where the output is a folder with one for each of `frames`.
  [[nodiscard]] std::string file_for(int frame) const;
  /// As `highest_id`, for an id that is known only after opening.
  void check_id(int id) const;

  void add(AnnotatedImage image);
  /// A format that is one file is written only now.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask
