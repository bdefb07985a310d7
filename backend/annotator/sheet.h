#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "annotator/folder.h"
#include "common/error.h"
#include "formats/labelme_edit.h"

namespace herdmask::annotator {

/// Two photos differ only in their extension, and the Labelme file is the other's.
class OtherPhotosSheet : public InputError {
 public:
  using InputError::InputError;
};

/// The Labelme file of one photo or frame.
class Sheet {
 public:
  struct Content : LabelmeContent {
    /// Differs whenever the file does. Empty if there is no file.
    std::string revision;
  };

  /// `name` is the file's path within the folder.
  Sheet(const Folder& folder, std::string name, ImageInfo image)
      : folder_(folder), name_(std::move(name)), image_(std::move(image)) {}

  [[nodiscard]] const ImageInfo& image() const { return image_; }

  /// Throws InputError if the file is damaged, or belongs to another picture.
  [[nodiscard]] Content read() const;
  /// The image with the file's animals.
  [[nodiscard]] AnnotatedImage annotated() const;

  /// Throws what a save would, if the folder is read-only or the disk is full.
  void check_writable() const;
  /// Returns the new revision. Throws a 409 if the file is no longer at `revision`. A file of ours
  /// that is left with nothing in it says that the pen is empty, so it goes unless `empty_pen`.
  std::string save(std::span<const EditedAnimal> animals, const std::string& revision,
                   bool empty_pen = false) const;
  /// Stores a Labelme file that came with a dropped photo, unless there is one already.
  void adopt(std::string_view bytes) const;

 private:
  [[nodiscard]] std::string bytes() const;
  [[nodiscard]] Content content_of(std::string_view bytes) const;
  /// With no bytes, the file is removed.
  void write(std::string_view bytes) const;

  const Folder& folder_;
  std::string name_;
  ImageInfo image_;
};

/// Reads the photo's header. Throws InputError if it is unreadable.
Sheet sheet_of_photo(const Folder& folder, const Item& photo);

}  // namespace herdmask::annotator
