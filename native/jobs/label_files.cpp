#include "jobs/label_files.h"

#include <algorithm>
#include <map>
#include <set>

#include <spdlog/spdlog.h>

#include "common/error.h"
#include "formats/names.h"
#include "formats/output.h"
#include "formats/text.h"
#include "formats/write.h"
#include "media/image_folder.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

/// A data set's pictures lie in a folder named images.
fs::path pictures_folder(const fs::path& folder) {
  const bool below = list_images(folder).empty() && fs::is_directory(folder / "images");
  return below ? folder / "images" : folder;
}

AnnotatedImage annotated(const ImageInfo& info, cv::Size size, const Findings& findings) {
  AnnotatedImage image{info};
  image.size = size;
  for (int id = 0; const auto& [mask, label, score] : findings.animals) {
    image.animals.push_back({{++id, mask, score, Origin::computed}, label});
  }
  return image;
}

class Run {
 public:
  Run(const fs::path& folder, const fs::path& out, const std::string& format,
      const LabelSettings& settings)
      : folder_(pictures_folder(folder)),
        files_(list_images(folder_)),
        out_(out),
        format_(lower_case(format)),
        settings_(settings),
        writer_(std::in_place, out, WriteOptions{format}) {}

  LabelSummary operator()() {
    read_given_examples();
    check_files();
    std::vector<ImageToLabel> images;
    for (const fs::path& file : files_) {
      if (!take_as_correction(file)) images.push_back(to_label(file));
    }

    const auto model = settings_.model();
    LabelJob job(model, load_finder(model, settings_.finder), state_folder(), settings_.progress);
    job.learn(examples_, images);
    if (any_to_find(images)) writer_.emplace(out_, WriteOptions{format_, job.finder().labels()});
    if (!output().single()) remove_files(output().folder(), is_draft);
    LabelSummary summary = job.label(images);
    if (summary.unreadable.size() == files_.size()) {
      throw InputError("{} holds no image that can be read", folder_.string());
    }
    writer_->finish();
    return summary;
  }

 private:
  [[nodiscard]] const Output& output() const { return writer_->output(); }

  [[nodiscard]] fs::path state_folder() const {
    return output().folder() /
           (".herdmask-label" + (output().single() ? "-" + output().only_file() : ""));
  }

  /// Where the output has a file for each image.
  [[nodiscard]] std::string result_name(const fs::path& file) const {
    const std::string stem = without_extension(file.filename());
    if (format_ == "yolo") return "labels/" + stem + ".txt";
    return stem + (format_ == "labelme" ? ".json" : ".png");
  }

  void read_given_examples() {
    if (settings_.examples.empty()) return;
    if (output().single() &&
        same_file(settings_.examples, output().folder() / output().only_file())) {
      throw InputError("{} is both examples and output: write elsewhere", out_.string());
    }
    examples_ =
        read_examples(settings_.examples, {.images = settings_.images, .more_images = folder_});
    std::set<fs::path> sources;
    for (const MarkedImage& example : examples_)
      sources.insert(fs::canonical(example.marks.source));
    // Masks may lie among the pictures, and are not pictures themselves.
    std::erase_if(
        files_, [&](const fs::path& file) { return sources.contains(fs::weakly_canonical(file)); });
    // Results in the output are our own unless a person has changed them, which is seen to later.
    std::set<fs::path> results;
    for (const fs::path& file : files_) {
      if (!output().single())
        results.insert(fs::weakly_canonical(output().folder() / result_name(file)));
    }
    std::erase_if(examples_, [&](const MarkedImage& example) {
      return results.contains(fs::canonical(example.marks.source));
    });
    for (const MarkedImage& example : examples_) {
      given_.emplace(example.image.key, example.marks);
      given_sizes_.insert(fs::file_size(example.marks.file));
    }
  }

  void check_files() const {
    if (files_.empty()) throw InputError("{} holds no images", folder_.string());
    if (output().single()) return;
    if (result_name({}) == ".png" && same_file(output().folder(), folder_)) {
      throw InputError("The masks would lie among the pictures: give --out another folder");
    }
    std::map<std::string, fs::path> by_result;
    for (const fs::path& file : files_) {
      if (const auto [other, is_new] = by_result.emplace(result_name(file), file); !is_new) {
        throw InputError("{} and {} would be written to the same file: rename one",
                         other->second.string(), file.filename().string());
      }
    }
  }

  /// True if the image's file in the output is anything but an unchanged result of this command.
  bool take_as_correction(const fs::path& file) {
    if (output().single()) return false;
    const fs::path result = output().folder() / result_name(file);
    if (!fs::exists(result)) return false;
    const bool was_ours = LabelJob::has_kept(state_folder(), file.filename());
    if (was_ours && !output().is_foreign(result_name(file))) return false;
    try {
      // The picture is known, so no folder is searched for it.
      for (StoredImage& stored : read_annotations(result, {.images = file}).images) {
        stored.file = file;
        const std::vector<AnnotatedAnimal> animals = stored.read().animals;
        // A bare file shows an empty pen only if someone has rubbed our results out of it.
        if (animals.empty() ? !was_ours : !any_by_a_person(animals)) continue;
        const MarkedImage example = MarkedImage::of(stored);
        std::erase_if(examples_,
                      [&](const auto& one) { return one.image.key == example.image.key; });
        examples_.push_back(example);
      }
    } catch (const InputError& error) {
      spdlog::warn("Kept, but not learned from: {}", error.what());
    }
    return true;
  }

  [[nodiscard]] const StoredImage* example_in(const fs::path& file) const {
    std::error_code missing;
    if (!given_sizes_.contains(fs::file_size(file, missing))) return nullptr;
    try {
      const auto found = given_.find(image_in(file).key);
      return found == given_.end() ? nullptr : &found->second;
    } catch (const InputError&) {
      return nullptr;  // It is reported when its turn comes to be labelled.
    }
  }

  ImageToLabel to_label(const fs::path& file) {
    const ImageInfo info{.name = file.filename(), .file = file};
    if (const StoredImage* example = example_in(file)) {
      return {info.name, nullptr, [this, info, example](cv::Size, const Findings&) {
                AnnotatedImage image = example->read();
                image.name = info.name;
                image.file = info.file;
                writer_->add(std::move(image));
              }};
    }
    return {info.name, [file] { return image_in(file); },
            [this, info](cv::Size size, const Findings& findings) {
              writer_->add(annotated(info, size, findings));
            }};
  }

  fs::path folder_;
  std::vector<fs::path> files_;
  fs::path out_;
  std::string format_;
  const LabelSettings& settings_;
  /// Opened early to check the path, and again once the labels are known.
  std::optional<AnnotationWriter> writer_;
  std::vector<MarkedImage> examples_;
  std::map<ContentKey, StoredImage> given_;  ///< The examples that were named, by their pictures.
  std::set<std::uintmax_t> given_sizes_;     ///< So that few other pictures have to be read twice.
};

}  // namespace

LabelSummary label_files(const fs::path& folder, const fs::path& out, const std::string& format,
                         const LabelSettings& settings) {
  return Run(folder, out, format, settings)();
}

}  // namespace herdmask
