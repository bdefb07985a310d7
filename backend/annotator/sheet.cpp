#include "annotator/sheet.h"

#include <algorithm>
#include <cerrno>
#include <mutex>

#include <unistd.h>

#include "common/content_key.h"
#include "common/draft_file.h"
#include "common/error_context.h"
#include "common/files.h"
#include "http/message.h"
#include "media/image.h"
#include "media/image_check.h"

namespace herdmask::annotator {
namespace {

namespace fs = std::filesystem;

/// Held from reading a file to replacing it.
std::mutex saving;

std::string revision_of(std::string_view bytes) {
  return bytes.empty() ? "" : ContentKey::of(bytes).hex();
}

/// Renaming would replace the file whatever its own permissions say.
void check_not_protected(const fs::path& file) {
  if (fs::exists(file) && access(file.c_str(), W_OK) != 0) {
    throw Error("Cannot write {}: the file is read-only", file.string());
  }
}

}  // namespace

std::string Sheet::bytes() const {
  return fs::exists(folder_.reach(name_)) ? read_file(folder_.file(name_)) : "";
}

Sheet::Content Sheet::content_of(std::string_view bytes) const {
  if (bytes.empty()) return {};
  Content content{with_context(name_, [&] { return read_for_editing(bytes, image_.size); }),
                  revision_of(bytes)};
  const fs::path own = image_.name;
  const fs::path stated = own.parent_path() / content.picture;
  std::error_code ignored;
  if (stated != own && stated.stem() == own.stem() && has_image_extension(stated) &&
      fs::exists(folder_.root() / stated, ignored) &&
      !fs::equivalent(folder_.root() / stated, folder_.root() / own, ignored)) {
    throw OtherPhotosSheet("{} belongs to {}. Rename one of the two photos", name_,
                           content.picture);
  }
  return content;
}

Sheet::Content Sheet::read() const { return content_of(bytes()); }

AnnotatedImage Sheet::annotated() const {
  const Content content = read();
  AnnotatedImage image{image_, {content.animals.begin(), content.animals.end()}};
  std::ranges::sort(image.animals, {}, &Animal::id);
  return image;
}

void Sheet::check_writable() const {
  fs::path file = folder_.reach(name_);
  check_not_protected(file);
  if (!fs::exists(file.parent_path())) file = file.parent_path();  // Looking makes no folder.
  DraftFile trial(file);
  trial.write(std::string(std::size_t{32} << 10, ' '));
  trial.flushed_path();
}

void Sheet::write(std::string_view bytes) const {
  const fs::path file = folder_.reach(name_);
  check_not_protected(file);
  if (bytes.empty()) {
    if (unlink(file.c_str()) == 0) return;
    throw Error("Cannot remove {}: {}", file.string(), std::generic_category().message(errno));
  }
  DraftFile draft(file);
  std::error_code ignored;  // Not every file system has permissions.
  if (fs::exists(file))
    fs::permissions(draft.flushed_path(), fs::status(file).permissions(), ignored);
  draft.write(bytes);
  draft.commit();
}

std::string Sheet::save(std::span<const EditedAnimal> animals, const std::string& revision,
                        bool empty_pen) const {
  const std::lock_guard lock(saving);
  const std::string before = bytes();
  const Content found = content_of(before);
  std::string after = with_animals(before, image_, animals);
  if (!empty_pen && after == with_animals({}, image_, {})) after.clear();
  // So a save whose answer was lost can be sent again.
  if (after == before) return found.revision;
  if (found.revision != revision) {
    throw http::StatusError(409, "{} was changed in another tab or program", name_);
  }
  std::string saved = content_of(after).revision;  // What cannot be read again is not written.
  write(after);
  return saved;
}

void Sheet::adopt(std::string_view dropped) const {
  const std::lock_guard lock(saving);
  const std::string own = revision_of(bytes());
  if (content_of(dropped).revision == own) return;
  if (!own.empty())
    throw http::StatusError(409, "{} has labels already, which were kept", image_.name);
  write(dropped);
}

Sheet sheet_of_photo(const Folder& folder, const Item& photo) {
  const MappedFile file(folder.file(photo.name));
  const cv::Size size = with_context(photo.name, [&] { return check_image(file.bytes()); });
  return {folder, photo.labels, {.name = photo.name, .size = size}};
}

}  // namespace herdmask::annotator
