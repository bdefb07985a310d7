#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/annotations.h"
#include "media/frame_source.h"

namespace herdmask {

struct ReadOptions {
  /// Where the pictures are, if not beside the annotations or in a folder `images` near them.
  std::filesystem::path images;
  /// The video or folder of frames that the annotations belong to. Each image then has its `frame`,
  /// and must have the frames' size.
  const FrameSource* frames = nullptr;
  /// The video's file name, to choose among the tasks of a Label Studio export.
  std::string video;
  /// The frame of a lone image whose name tells none.
  std::optional<int> frame;
  /// One more folder in which pictures are looked for, after all others.
  std::filesystem::path more_images;
  /// Looks for every picture, and not only for those whose size the annotations do not state.
  bool all_pictures = false;
};

/// Opens a file or folder in any format that is read, telling which by its content. Throws
/// InputError with the file and the cause.
AnnotationSet read_annotations(const std::filesystem::path& path, const ReadOptions& options = {});

/// As read_annotations, for training or measuring: each image has its `file`, and its masks are
/// checked against that picture's size as they are read.
AnnotationSet read_dataset(const std::filesystem::path& path, const ReadOptions& options = {});

/// The frames that were labelled, in order, with ids that hold across them. Shapes that a tool
/// interpolated are left out. Throws InputError if there is no animal, or if the file does not say
/// which is which.
std::vector<AnnotatedImage> read_seeds(const std::filesystem::path& path, const FrameSource& frames,
                                       const std::string& video = {},
                                       std::optional<int> frame = {});

/// One video of a DAVIS layout.
struct Sequence {
  std::string name;
  std::filesystem::path frames;       ///< JPEGImages/NAME
  std::filesystem::path annotations;  ///< Annotations/NAME
};

/// In natural order of name. Throws InputError if `folder` has no such layout.
std::vector<Sequence> list_sequences(const std::filesystem::path& folder);

}  // namespace herdmask
