#pragma once

#include <memory>

#include "formats/output.h"
#include "formats/shapes.h"
#include "formats/write.h"

// One writer for each format. write.cpp chooses among them, and completes and checks what they get.

namespace herdmask {

/// What a format's writer works with. It outlasts the writer.
struct WriteContext {
  WriteOptions options;
  Output output;
  Labels labels;  ///< Includes those of the image being added.
};

/// Every image has a size and a frame, and a name unless it is a video's. Every animal has a shape
/// that the format holds, and a label if the format needs one.
class FormatWriter {
 public:
  explicit FormatWriter(WriteContext& context) : context_(context) {}
  virtual ~FormatWriter() = default;

  virtual void add(const AnnotatedImage& image) = 0;
  virtual void finish() {}

 protected:
  [[nodiscard]] WriteContext& context() const { return context_; }

 private:
  WriteContext& context_;
};

using WriterMaker = std::unique_ptr<FormatWriter>(WriteContext& context);
WriterMaker coco_writer, coco_polygons_writer, csv_writer, cvat_images_writer, cvat_writer,
    label_studio_brush_writer, label_studio_writer, labelme_writer, mot_writer, png_writer,
    yolo_writer;

/// What a file for this image alone is called, without its extension: 00150 for a video's frame.
std::string file_stem(const ImageInfo& image);
/// What a list of images calls it: frame_000150.png for a video's frame, as CVAT does.
std::string listed_name(const ImageInfo& image);

}  // namespace herdmask
