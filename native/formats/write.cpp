#include "formats/write.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "common/limits.h"
#include "formats/names.h"
#include "formats/text.h"
#include "formats/writers.h"
#include "geometry/id_map.h"
#include "geometry/image_limit.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

/// For formats that cannot do without a label.
constexpr std::string_view default_label = "animal";

enum Trait : unsigned { file_per_image = 1, boxes = 2, clicks = 4, absences = 8, labelled = 16 };

struct Format {
  std::string_view name;
  std::string_view extension;
  WriterMaker* make;
  unsigned traits;

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// The first with an extension is the one that the extension stands for.
constexpr std::array<Format, 11> formats{{
    {"png", ".png", png_writer, file_per_image},
    {"coco", ".json", coco_writer, boxes | labelled},
    {"coco-polygons", ".json", coco_polygons_writer, boxes | labelled},
    {"cvat", ".xml", cvat_writer, boxes | clicks | labelled},
    {"cvat-images", ".xml", cvat_images_writer, boxes | clicks | labelled},
    {"label-studio", ".json", label_studio_writer, boxes | clicks | labelled},
    {"label-studio-brush", ".json", label_studio_brush_writer, boxes | clicks | labelled},
    {"labelme", ".json", labelme_writer, file_per_image | boxes | clicks | labelled},
    {"mot", ".txt", mot_writer, boxes},
    {"yolo", ".txt", yolo_writer, file_per_image | boxes | labelled},
    {"csv", ".csv", csv_writer, boxes | absences},
}};

/// The extension by which `path` is one file, or nothing if it is a folder.
std::string file_extension(const fs::path& path) {
  return fs::is_directory(path) ? "" : extension_of(path);
}

const Format& choose_format(const fs::path& path, const std::string& asked) {
  const std::string extension = file_extension(path);
  const auto* found = std::ranges::find(formats, lower_case(asked), &Format::name);
  if (asked.empty()) {
    const std::string meant = extension.empty() ? ".png" : extension == ".zip" ? ".xml" : extension;
    found = std::ranges::find(formats, meant, &Format::extension);
  }
  if (found != formats.end()) return *found;
  throw InputError("{}: give --format as one of {}",
                   asked.empty() ? "The format does not follow from the name " + path.string()
                                 : "There is no format " + asked,
                   fmt::join(format_names(), ", "));
}

Output open_output(const fs::path& path, const Format& format) {
  if (path.empty()) throw InputError("The output's path is empty");
  const std::string extension = file_extension(path);
  if (extension == ".zip" && format.has(file_per_image)) {
    throw InputError("{} is written to a folder, not to an archive", format.name);
  }
  if (format.has(file_per_image) ? extension == format.extension : !extension.empty()) {
    return {path.parent_path(), path.filename()};
  }
  return {path, format.has(file_per_image) ? "" : fmt::format("annotations{}", format.extension)};
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) names.emplace_back(format.name);
  return names;
}

std::string file_stem(const ImageInfo& image) {
  return image.name.empty() ? fmt::format("{:05}", *image.frame) : without_extension(image.name);
}

std::string listed_name(const ImageInfo& image) {
  return image.name.empty() ? fmt::format("frame_{:06}.png", *image.frame) : image.name;
}

struct AnnotationWriter::State {
  State(const fs::path& path, WriteOptions options)
      : format(choose_format(path, options.format)),
        context{std::move(options), open_output(path, format)} {
    context.options.tracks |= context.options.frames != nullptr;
    for (const std::string& label : context.options.labels) context.labels.note(label);
    check_id(context.options.highest_id);
    if (const FrameSource* frames = context.options.frames) check_room(frames->count());
    writer = format.make(context);
  }

  void check_id(int id) const {
    if (format.make != png_writer || id <= limits::png_ids) return;
    throw LimitError("The id {} is past the limit of {} for png: choose another format", id,
                     limits::png_ids);
  }

  void check_room(int count) const {
    if (count < 2 || !format.has(file_per_image) || !context.output.single()) return;
    throw InputError("One {} file holds one image: name a folder instead", format.name);
  }

  void complete(ImageInfo& image) {
    if (!context.options.tracks || !image.frame) image.frame = images;
    if (*image.frame <= std::exchange(last_frame, *image.frame)) {
      throw InputError("Frame {} comes twice or out of order", last_frame);
    }
    if (const FrameSource* frames = context.options.frames) {
      image.name = frames->file_name(*image.frame);
      image.size = frames->size();
    }
    image.name = safe_name(image.name);
    check_image_size(image.size.width, image.size.height);
    check_room(++images);
    if (!format.has(file_per_image) || image.name.empty()) return;
    if (const auto [other, is_new] = by_stem.emplace(file_stem(image), image.name); !is_new) {
      throw InputError("{} and {} would be written to the same file: rename one", other->second,
                       image.name);
    }
  }

  /// Whether the format has a way to write this animal.
  bool holds(const AnnotatedAnimal& animal) {
    if (!animal.mask.empty() || (animal.box && format.has(boxes))) return true;
    if (format.has(clicks) && std::ranges::any_of(animal.clicks, &Click::positive)) return true;
    if (!animal.box && animal.clicks.empty()) return format.has(absences);
    ++left_out;
    return false;
  }

  const Format& format;
  WriteContext context;
  std::unique_ptr<FormatWriter> writer;
  std::map<std::string, std::string> by_stem;
  int images = 0;
  int last_frame = -1;
  int left_out = 0;
};

AnnotationWriter::AnnotationWriter(const fs::path& path, WriteOptions options)
    : state_(std::make_unique<State>(path, std::move(options))) {}

AnnotationWriter::~AnnotationWriter() = default;

const Output& AnnotationWriter::output() const { return state_->context.output; }

std::string AnnotationWriter::file_for(int frame) const {
  const std::string name = safe_name(state_->context.options.frames->file_name(frame));
  return file_stem({.name = name, .frame = frame}).append(state_->format.extension);
}

void AnnotationWriter::check_id(int id) const { state_->check_id(id); }

void AnnotationWriter::add(AnnotatedImage image) {
  state_->complete(image);
  std::erase_if(image.animals, [&](const auto& animal) { return !state_->holds(animal); });
  check_animal_count(image.animals.size());
  for (AnnotatedAnimal& animal : image.animals) {
    if (animal.id < 1) throw Error("Ids start at 1, but an animal has {}", animal.id);
    if (!animal.mask.empty()) image.expect_size(animal.mask.image_size());
    state_->check_id(animal.id);
    if (animal.label.empty() && state_->format.has(labelled)) animal.label = default_label;
    state_->context.labels.note(animal.label);
    animal.score = to_score(animal.score);
  }
  state_->writer->add(image);
}

void AnnotationWriter::finish() {
  state_->writer->finish();
  state_->context.output.finish();
  if (state_->left_out > 0) {
    spdlog::warn("Left out {} shape(s) with no outline, which {} cannot hold", state_->left_out,
                 state_->format.name);
  }
}

}  // namespace herdmask
