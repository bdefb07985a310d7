#include "annotator/workspace.h"

#include <algorithm>

#include "common/files.h"
#include "media/image_header.h"

namespace herdmask::annotator {
namespace {

namespace fs = std::filesystem;

/// Each holds decoded frames. Those that are being tracked stay open as well.
constexpr int idle_clips = 3;

}  // namespace

Subject Workspace::subject(const std::string& key, int frame) {
  Item item = folder_.item(key);
  if (!item.video) return {std::move(item)};
  const std::lock_guard lock(mutex_);
  const auto open =
      std::ranges::find_if(clips_, [&](const auto& clip) { return clip->item().key == key; });
  if (open != clips_.end()) {
    clips_.splice(clips_.begin(), clips_, open);
  } else {
    clips_.push_front(std::make_shared<Clip>(folder_, item, inference_));
    int idle = 0;
    clips_.remove_if([&](const auto& clip) {
      return !clip->timeline().running && ++idle > idle_clips && clip.use_count() == 1;
    });
  }
  std::ignore = clips_.front()->sheet(frame);  // Refuses a frame that the video lacks.
  return {std::move(item), clips_.front(), frame};
}

void Workspace::close(const Item& video) {
  const std::lock_guard lock(mutex_);
  clips_.remove_if([&](const auto& clip) { return clip->item().key == video.key; });
}

Sheet Workspace::sheet(const Subject& subject) const {
  return subject.clip ? subject.clip->sheet(subject.frame) : sheet_of_photo(folder_, subject.item);
}

Picture Workspace::picture(const Subject& subject) const {
  const fs::path file = folder_.file(subject.item.name);
  // Reading the file again would take longer than the click that it is needed for.
  const ContentKey key = ContentKey::of(
      fmt::format("{} {} {} {}", subject.item.key, subject.frame, fs::file_size(file),
                  fs::last_write_time(file).time_since_epoch().count()));
  if (!subject.clip) return {key, [file] { return read_image(file); }};
  return {key, [subject] {
            Image image = subject.clip->read(subject.frame);
            if (image.empty()) throw InputError("Frame {} is damaged", subject.frame);
            return image;
          }};
}

std::string Workspace::jpeg(const Subject& subject) const {
  if (subject.clip) return encode_jpeg(picture(subject).decode());
  std::string bytes = read_file(folder_.file(subject.item.name));
  return parse_image_header(bytes).kind == "JPEG" ? bytes : encode_jpeg(decode_image(bytes), 97);
}

}  // namespace herdmask::annotator
