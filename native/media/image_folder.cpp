#include "media/image_folder.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/files.h"
#include "common/natural_order.h"
#include "media/frame_source.h"

namespace herdmask {
namespace {

std::vector<std::string> image_names(const std::filesystem::path& folder) {
  std::error_code problem;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder, problem)) {
    const std::string name = entry.path().filename();
    if (has_image_extension(name) && !name.starts_with('.') && !entry.is_directory()) {
      names.push_back(name);
    }
  }
  if (problem) throw InputError("Cannot read {}: {}", folder.string(), problem.message());
  std::ranges::sort(names, natural_less);
  return names;
}

/// What `decode` makes of the bytes, or an empty result if they are damaged.
template <class Result>
Result unless_damaged(Result (*decode)(std::string_view), std::string_view bytes) {
  try {
    return decode(bytes);
  } catch (const LimitError&) {
    throw;
  } catch (const InputError&) {
    return {};
  }
}

class FrameFolder final : public FrameSource {
 public:
  explicit FrameFolder(const std::filesystem::path& folder)
      : folder_(folder), names_(image_names(folder)) {
    check_names_differ();
    for (int index = 0; index < std::ssize(names_) && size_.empty(); ++index) {
      size_ = unless_damaged(decode_image_size, bytes_of(index));
    }
    if (size_.empty()) throw InputError("{} holds no image that can be read", folder.string());
  }

  [[nodiscard]] int count() const override { return static_cast<int>(names_.size()); }
  [[nodiscard]] cv::Size size() const override { return size_; }
  [[nodiscard]] std::string file_name(int index) const override { return names_.at(index); }

  ContentKey key() override {
    ContentKey key;
    for (int index = 0; index < count(); ++index) {
      const std::string bytes = bytes_of(index);
      check_size(index, unless_damaged(decode_image_size, bytes));
      key = key.then(bytes);
    }
    return key;
  }

  Image read(int index) override {
    Image image = unless_damaged(decode_image, bytes_of(index));
    check_size(index, image.size());
    return image;
  }

 private:
  [[nodiscard]] std::string bytes_of(int index) const {
    return read_file(folder_ / names_.at(index));
  }

  void check_size(int index, cv::Size size) const {
    if (size.empty() || size == size_) return;
    throw InputError("{} is {}x{}, but the frames before it are {}x{}",
                     (folder_ / names_[index]).string(), size.width, size.height, size_.width,
                     size_.height);
  }

  /// Masks saved beside their frames would otherwise be taken for frames.
  void check_names_differ() const {
    std::map<std::filesystem::path, std::string_view> by_stem;
    for (const std::string& name : names_) {
      const auto [other, is_new] = by_stem.emplace(std::filesystem::path(name).stem(), name);
      if (is_new) continue;
      throw InputError(
          "{} holds both {} and {}. Keep one image for each frame, and masks elsewhere",
          folder_.string(), other->second, name);
    }
  }

  std::filesystem::path folder_;
  std::vector<std::string> names_;
  cv::Size size_;
};

}  // namespace

std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : image_names(folder)) paths.push_back(folder / name);
  return paths;
}

std::unique_ptr<FrameSource> open_frame_folder(const std::filesystem::path& folder) {
  return std::make_unique<FrameFolder>(folder);
}

}  // namespace herdmask
