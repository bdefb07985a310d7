#include "formats/read.h"

#include <algorithm>
#include <fstream>
#include <set>

#include <nlohmann/json.hpp>

#include "common/error_context.h"
#include "common/files.h"
#include "formats/archive.h"
#include "formats/names.h"
#include "formats/readers.h"
#include "formats/text.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

InputError unknown_format() {
  return InputError(
      "No annotations found: expected PNG masks, COCO, CVAT XML, Label Studio JSON, Labelme or "
      "YOLO");
}

fs::path folder_of(const fs::path& path) {
  const fs::path whole = (fs::absolute(path) / "").lexically_normal().parent_path();
  return fs::is_directory(whole) ? whole : whole.parent_path();
}

/// The start of a file, which is enough to tell what it is.
std::string opening_of(const fs::path& file) {
  std::string bytes(4096, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(bytes.data(), std::ssize(bytes));
  bytes.resize(stream.gcount());
  return bytes;
}

/// Lists of classes and of images, and notes, lie among YOLO's files. They have no line of numbers.
bool is_yolo(const fs::path& file) {
  const std::string opening = opening_of(file);
  return std::ranges::any_of(split(opening, "\r\n"), [](std::string_view line) {
    const std::vector<std::string_view> words = split(line, " \t");
    const auto has_digit = [](std::string_view word) {
      return word.find_first_of("0123456789") != std::string_view::npos;
    };
    return words.size() >= 3 && std::ranges::all_of(words, has_digit) &&
           line.find_first_of("/\"<:") == std::string_view::npos;
  });
}

bool is_blank(const fs::path& file) {
  return opening_of(file).find_first_not_of("\xEF\xBB\xBF \t\r\n") == std::string::npos;
}

AnnotationSet read_document(const fs::path& file, std::string_view bytes,
                            const ReadOptions& options) {
  // What lies in front of the first sign is a byte-order mark or white space, in any encoding.
  const std::size_t first = bytes.find_first_not_of({"\xEF\xBB\xBF\xFF\xFE\0 \t\r\n", 10});
  if (first == std::string_view::npos) throw InputError("The file is empty");
  if (bytes[first] == '<') return read_cvat_xml(bytes);
  if (bytes[first] != '{' && bytes[first] != '[' && extension_of(file) != ".json") {
    throw unknown_format();
  }
  const Document document = std::make_shared<const Json>(parse_json(bytes));
  if (document->contains("shapes")) return read_labelme({file}, file.parent_path());
  if (document->contains("images")) return read_coco(document);
  if (document->contains("data") || (document->is_array() && !document->empty())) {
    return read_label_studio(document, options);
  }
  throw unknown_format();
}

Paths with_extension(Paths files, std::initializer_list<std::string_view> extensions) {
  std::erase_if(files, [&](const fs::path& file) {
    return !std::ranges::contains(extensions, extension_of(file)) ||
           file.filename() == "labels.json";
  });
  return files;
}

AnnotationSet read_path(const fs::path& path, const ReadOptions& options);

/// Layouts with a folder of that name come first, then the kinds of file that the folder holds.
AnnotationSet read_folder(const fs::path& folder, const ReadOptions& options) {
  for (const char* name : {"masks", "Annotations", "annotations", "labels"}) {
    if (fs::is_directory(folder / name)) return read_folder(folder / name, options);
  }
  const Paths files = list_files(folder, true);
  const Paths documents = with_extension(files, {".json", ".xml", ".zip"});
  const auto is_labelme = [](const fs::path& file) {
    return extension_of(file) == ".json" && opening_of(file).contains("\"shapes\"");
  };
  if (documents.size() == 1 && !is_labelme(documents[0])) return read_path(documents[0], options);
  if (std::ranges::any_of(documents, is_labelme)) {
    return read_labelme(with_extension(documents, {".json"}), folder);
  }
  if (!documents.empty()) {
    throw InputError("It holds both {} and {}: name one of them", documents[0].filename().string(),
                     documents[1].filename().string());
  }
  // Text files that hold shapes come first, as PNG files beside them are their photos.
  Paths texts = with_extension(files, {".txt"});
  std::erase_if(texts, [](const fs::path& file) { return !is_yolo(file) && !is_blank(file); });
  const Paths masks = with_extension(files, {".png"});
  if (masks.empty() && texts.empty()) throw unknown_format();
  if (masks.empty() || std::ranges::any_of(texts, is_yolo)) return read_yolo(texts, folder);
  return read_png_masks(masks, folder);
}

AnnotationSet read_path(const fs::path& path, const ReadOptions& options) {
  const std::string extension = extension_of(path);
  if (fs::is_directory(path) || extension == ".yaml" || extension == ".yml") {
    return read_folder(fs::is_directory(path) ? path : folder_of(path), options);
  }
  const std::string opening = opening_of(path);
  if (opening.starts_with("\x89PNG")) return read_png_masks({path}, path.parent_path());
  if (opening.starts_with("PK")) return read_document(path, unzip_annotations(path), options);
  if (has_image_extension(path)) throw InputError("A mask has to be a PNG file");
  if (extension == ".txt" && (is_yolo(path) || is_blank(path))) {
    return read_yolo({path}, path.parent_path());
  }
  return read_document(path, read_file(path), options);
}

/// The folders in which the pictures of the annotations at `path` may be, likeliest first, and
/// whether to look below each.
std::vector<std::pair<fs::path, bool>> picture_folders(const fs::path& path) {
  const fs::path folder = folder_of(path);
  std::vector<std::pair<fs::path, bool>> folders;
  for (const char* name : {"images", "JPEGImages"}) {
    folders.emplace_back(folder / name, true);
    folders.emplace_back(folder.parent_path().parent_path() / name / folder.filename(), true);
  }
  folders.emplace_back(folder, fs::is_directory(path));
  folders.emplace_back(folder.parent_path() / "images", true);
  return folders;
}

void find_pictures(AnnotationSet& set, const fs::path& path, const ReadOptions& options, bool all) {
  const auto wanted = [&](const StoredImage& image) {
    return image.file.empty() && (all || image.size.empty());
  };
  std::set<fs::path> masks;
  for (const StoredImage& image : set.images)
    masks.insert(fs::absolute(image.source).lexically_normal());
  auto folders =
      options.images.empty() ? picture_folders(path) : std::vector{std::pair(options.images, true)};
  if (!options.more_images.empty()) folders.emplace_back(options.more_images, false);
  for (const auto& [folder, below] : folders) {
    if (std::ranges::none_of(set.images, wanted)) return;
    std::vector<std::string> names;
    for (const fs::path& file : list_files(folder, below)) {
      if (has_image_extension(file) && !masks.contains(file)) {
        names.push_back(file.lexically_relative(folder));
      }
    }
    const NameIndex index(names);
    for (StoredImage& image : set.images) {
      if (!wanted(image)) continue;
      const auto found =
          index.find(image.name.empty() ? fmt::format("frame_{:06}", *image.frame) : image.name);
      if (!found) continue;
      image.file = folder / names[*found];
      // A mask or a text file only borrows its picture's name.
      if (image.source.ends_with(image.name)) image.name = names[*found];
    }
  }
}

AnnotationSet open(const fs::path& path, const ReadOptions& options, bool needs_pictures) {
  if (!fs::exists(path)) throw InputError("There is no file or folder {}", path.string());
  return with_context(path.string(), [&] {
    AnnotationSet set = read_path(path, options);
    for (StoredImage& image : set.images) {
      if (image.source.empty()) image.source = path;
      if (image.name.empty() && !image.frame) throw InputError("An image has no name");
    }
    if (options.frames != nullptr) {
      place_in_frames(set, *options.frames, options.frame);
    } else {
      find_pictures(set, path, options,
                    needs_pictures || options.all_pictures || !options.images.empty());
    }
    set.tracks &=
        std::ranges::all_of(set.images, [](const auto& i) { return i.frame.has_value(); });
    std::ranges::stable_sort(set.images, [&](const StoredImage& a, const StoredImage& b) {
      return set.tracks ? a.frame < b.frame : natural_less(a.name, b.name);
    });
    return set;
  });
}

}  // namespace

AnnotationSet read_annotations(const fs::path& path, const ReadOptions& options) {
  return open(path, options, false);
}

AnnotationSet read_dataset(const fs::path& path, const ReadOptions& options) {
  AnnotationSet set = open(path, options, true);
  if (set.images.empty()) throw InputError("{} lists no annotated image", path.string());
  const auto lost = [](const StoredImage& image) { return image.file.empty(); };
  if (const auto first = std::ranges::find_if(set.images, lost); first != set.images.end()) {
    throw InputError(
        "{}: no picture was found for {} ({} of {} are missing). Put them beside the annotations, "
        "or in a folder named images",
        path.string(), first->title(), std::ranges::count_if(set.images, lost), set.images.size());
  }
  return set;
}

std::vector<Sequence> list_sequences(const fs::path& folder) {
  std::vector<Sequence> sequences;
  // The official download has a folder for each resolution in between.
  const fs::path level = fs::is_directory(folder / "Annotations/480p") ? "480p" : "";
  std::error_code ignored;  // A missing folder gets the message below.
  for (const auto& entry : fs::directory_iterator(folder / "Annotations" / level, ignored)) {
    const std::string name = entry.path().filename();
    if (!entry.is_directory() || name.starts_with('.')) continue;
    sequences.push_back({name, folder / "JPEGImages" / level / name, entry.path()});
  }
  if (sequences.empty()) {
    throw InputError(
        "{} has no videos: expected JPEGImages/NAME/00000.jpg and Annotations/NAME/00000.png",
        folder.string());
  }
  std::ranges::sort(sequences, natural_less, &Sequence::name);
  return sequences;
}

}  // namespace herdmask
