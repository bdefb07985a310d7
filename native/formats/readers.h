#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "formats/read.h"

// One reader for each format. read.cpp chooses among them, and finds the pictures or frames.

namespace herdmask {

using Paths = std::vector<std::filesystem::path>;
/// Images keep their document alive until they are drawn.
using Document = std::shared_ptr<const Json>;

AnnotationSet read_coco(const Document& document);
AnnotationSet read_cvat_xml(std::string_view bytes);
AnnotationSet read_label_studio(const Document& document, const ReadOptions& options);

// These have a file for each image, and name the image by its place under `folder`.
AnnotationSet read_labelme(const Paths& files, const std::filesystem::path& folder);
AnnotationSet read_png_masks(const Paths& files, const std::filesystem::path& folder);
AnnotationSet read_yolo(const Paths& files, const std::filesystem::path& folder);

/// Gives each image its frame and the frames' size. Throws InputError if one has no place there.
void place_in_frames(AnnotationSet& set, const FrameSource& frames, std::optional<int> lone_frame);

}  // namespace herdmask
