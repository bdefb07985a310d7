#include "annotator/export.h"

#include <algorithm>

#include "common/files.h"
#include "formats/archive.h"
#include "formats/names.h"
#include "formats/output.h"
#include "formats/write.h"
#include "jobs/state_folder.h"
#include "jobs/track_files.h"
#include "media/overlay.h"
#include "media/video_writer.h"

namespace herdmask::annotator {
namespace {

namespace fs = std::filesystem;

Download written(WriteOptions options, const std::function<void(AnnotationWriter&)>& add_all) {
  const StateFolder scratch({}, 0);
  const fs::path folder = scratch.path() / "export";
  AnnotationWriter writer(folder, std::move(options));
  add_all(writer);
  writer.finish();
  fs::path file = folder / writer.output().only_file();
  if (!writer.output().single()) {
    file = scratch.path() / "export.zip";
    zip_folder(file, folder);
  }
  return {file.extension(), read_file(file)};
}

Download overlay(Clip& clip, const std::vector<int>& frames) {
  const StateFolder scratch({}, 0);
  const fs::path file = scratch.path() / "overlay.mp4";
  VideoWriter writer(file, clip.frames().size());
  for (const int frame : frames) {
    Image image = clip.read(frame).clone();
    if (image.empty()) continue;
    const AnnotatedImage result = clip.result(frame);
    draw_overlay(image, std::vector<Animal>(result.animals.begin(), result.animals.end()),
                 fmt::format("frame {}", frame));
    writer.write(image, clip.frames().seconds(frame));
  }
  writer.finish();
  return {file.extension(), read_file(file)};
}

}  // namespace

Download export_photos(Folder& folder, const std::string& format, std::vector<std::string> labels) {
  std::vector<Item> photos = folder.list();
  std::erase_if(photos, [](const Item& item) { return item.video || !item.labelled; });
  if (photos.empty()) throw InputError("No photo is labelled yet");
  return written({format, std::move(labels)}, [&](AnnotationWriter& writer) {
    for (const Item& photo : photos) {
      try {
        writer.add(sheet_of_photo(folder, photo).annotated());
      } catch (const OtherPhotosSheet&) {
        continue;  // It is exported with that photo.
      }
    }
  });
}

Download export_video(Clip& clip, const std::string& format, std::vector<std::string> labels) {
  const Timeline timeline = clip.timeline();
  if (timeline.labelled.empty()) throw InputError("No frame is labelled yet");
  std::vector<int> frames;
  for (int frame = 0; frame < clip.frames().count(); ++frame) {
    const bool damaged = std::ranges::any_of(timeline.summary.damaged, [&](FrameSpan span) {
      return frame >= span.first && frame <= span.last;
    });
    if ((frame < timeline.reached && !damaged) ||
        std::ranges::binary_search(timeline.labelled, frame)) {
      frames.push_back(frame);
    }
  }
  if (format == overlay_format) return overlay(clip, frames);
  WriteOptions options{format, std::move(labels), &clip.frames()};
  options.video = fs::path(clip.item().name).filename();
  return written(std::move(options), [&](AnnotationWriter& writer) {
    for (const int frame : frames) writer.add(clip.result(frame));
    if (clip.timeline().reached < timeline.reached) {
      throw http::StatusError(409, "The labels changed during the export: try again");
    }
  });
}

}  // namespace herdmask::annotator
