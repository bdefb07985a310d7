#include "formats/names.h"

#include <algorithm>
#include <charconv>

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include "common/error.h"
#include "formats/text.h"
#include "media/image.h"

namespace herdmask {
namespace {

std::string last_part(const std::string& name) { return name.substr(name.rfind('/') + 1); }

/// macOS stores an accent apart from its letter, and other systems joined to it.
std::string composed(const std::string& name) {
  std::string result;
  icu::StringByteSink sink(&result);
  UErrorCode status = U_ZERO_ERROR;
  icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, name, sink, nullptr, status);
  return result;
}

/// From the whole name down to its last part.
std::vector<std::string> endings_of(const std::string& name) {
  std::vector<std::string> endings{lower_case(composed(without_extension(name)))};
  for (std::size_t slash = 0; (slash = endings.back().find('/')) != std::string::npos;) {
    endings.push_back(endings.back().substr(slash + 1));
  }
  return endings;
}

/// Label Studio puts eight hex digits and a dash in front of an uploaded file's name.
std::string without_upload_prefix(const std::string& name) {
  const bool has = name.find_first_not_of("0123456789abcdef") == 8 && name[8] == '-';
  return name.substr(has ? 9 : 0);
}

}  // namespace

std::string safe_name(std::string_view stated) {
  constexpr std::size_t longest_path = 4096;
  if (stated.size() > longest_path || stated.contains('\0')) {
    throw InputError("{:?} cannot be a file's name", stated.substr(0, 40));
  }
  std::string name(trimmed(stated));
  std::ranges::replace(name, '\\', '/');
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  if (path.empty() || path.filename() == ".." || path.filename() == ".") return {};
  const bool leaves =
      path.is_absolute() || *path.begin() == ".." || path.begin()->native().ends_with(':');
  return leaves ? path.filename() : path;
}

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().native());
}

std::string without_extension(const std::string& name) {
  const bool known = has_image_extension(name) || extension_of(name) == ".txt";
  return known ? name.substr(0, name.rfind('.')) : name;
}

std::optional<int> frame_in_name(const std::string& name) {
  const std::string stem = without_upload_prefix(lower_case(without_extension(last_part(name))));
  const std::size_t digits = stem.find_last_not_of("0123456789") + 1;
  std::string_view before = std::string_view(stem).substr(0, digits);
  if (before.find_last_of("_- ") + 1 == digits && digits > 1) before.remove_suffix(1);
  int frame = 0;
  if ((!before.empty() && !before.ends_with("frame")) ||
      std::from_chars(stem.data() + digits, stem.data() + stem.size(), frame).ec != std::errc{}) {
    return {};
  }
  return frame;
}

NameIndex::NameIndex(std::vector<std::string> names) : names_(std::move(names)) {
  for (int i = 0; i < std::ssize(names_); ++i) {
    for (const std::string& ending : endings_of(names_[i])) endings_[ending].push_back(i);
  }
}

std::optional<int> NameIndex::find(const std::string& name) const {
  std::vector<std::string> endings = endings_of(name);
  endings.push_back(without_upload_prefix(endings.back()));
  for (const std::string& ending : endings) {
    const auto found = endings_.find(ending);
    if (found == endings_.end()) continue;
    const std::vector<int>& all = found->second;
    if (all.size() == 1) return all[0];
    std::vector<int> exact = all;
    std::erase_if(
        exact, [&](int i) { return composed(last_part(names_[i])) != composed(last_part(name)); });
    if (exact.size() == 1) return exact[0];
    throw InputError("{} could be {} or {}", name, names_[all[0]], names_[all[1]]);
  }
  return {};
}

std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder, bool below) {
  std::vector<std::filesystem::path> files;
  std::error_code problem;  // A folder that is missing or closed to us simply has no files.
  std::filesystem::recursive_directory_iterator entry(
      folder, std::filesystem::directory_options::skip_permission_denied, problem);
  for (; entry != end(entry); entry.increment(problem)) {
    const std::string name = entry->path().filename();
    const bool hidden = name.starts_with('.') || name == "__MACOSX";
    if (hidden || !below) entry.disable_recursion_pending();
    if (!hidden && entry->is_regular_file(problem)) files.push_back(entry->path());
  }
  std::ranges::sort(files, natural_less, [](const auto& path) -> auto& { return path.native(); });
  return files;
}

}  // namespace herdmask
