#include "formats/archive.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include <zip.h>

#include "common/error.h"
#include "formats/names.h"

namespace herdmask {
namespace {

/// A small archive must not be able to claim all memory.
constexpr std::size_t most_unpacked_bytes = std::size_t{512} << 20;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

zip_stat_t only_annotations(zip_t* archive) {
  std::optional<zip_stat_t> found;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_stat_t entry;
    if (zip_stat_index(archive, i, 0, &entry) != 0) continue;
    const std::filesystem::path name = entry.name;
    if (name.filename().native().starts_with('.')) continue;
    if (extension_of(name) != ".xml" && extension_of(name) != ".json") continue;
    if (found) {
      throw InputError("The archive holds both {} and {}: unpack it and name one file or folder",
                       found->name, entry.name);
    }
    found = entry;
  }
  if (!found)
    throw InputError("The archive holds no XML or JSON file: unpack it and name the folder");
  return *found;
}

std::string unzip(const std::filesystem::path& archive,
                  const std::function<zip_stat_t(zip_t*)>& choose) {
  const Archive zip(zip_open(archive.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!zip) throw InputError("The archive is truncated or damaged");
  const zip_stat_t entry = choose(zip.get());
  if (entry.size > most_unpacked_bytes) {
    throw LimitError("{} is past the limit of {} MiB for a file in an archive: unpack it first",
                     entry.name, most_unpacked_bytes >> 20);
  }
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip.get(), entry.index, 0), zip_fclose);
  // One byte more is asked for, as the checksum is tested only on reaching the end.
  std::string bytes(entry.size + 1, '\0');
  if (!file || zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) - 1 ||
      zip_file_get_error(file.get())->zip_err != ZIP_ER_OK) {
    throw InputError("Cannot unpack {}: {}", entry.name,
                     file ? zip_file_strerror(file.get()) : zip_strerror(zip.get()));
  }
  bytes.pop_back();
  return bytes;
}

using NamedFiles = std::vector<std::pair<std::string, std::filesystem::path>>;

void zip_files(const std::filesystem::path& archive, const NamedFiles& files) {
  Archive zip(zip_open(archive.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!zip) throw Error("Cannot start an archive in {}", archive.parent_path().string());
  const auto add = [&](const NamedFiles::value_type& entry) {
    const auto& [name, file] = entry;
    zip_source_t* source = zip_source_file(zip.get(), file.c_str(), 0, ZIP_LENGTH_TO_END);
    const zip_int64_t index = source ? zip_file_add(zip.get(), name.c_str(), source, 0) : -1;
    if (index < 0) zip_source_free(source);
    constexpr int quick = 3;
    return index >= 0 && zip_set_file_compression(zip.get(), index, ZIP_CM_DEFLATE, quick) == 0;
  };
  if (!std::ranges::all_of(files, add) || zip_close(zip.get()) != 0) {
    throw Error("Cannot write in {}: {}", archive.parent_path().string(), zip_strerror(zip.get()));
  }
  std::ignore = zip.release();  // Closing it has freed it.
}

}  // namespace

std::string unzip_annotations(const std::filesystem::path& archive) {
  return unzip(archive, only_annotations);
}

std::string unzip_entry(const std::filesystem::path& archive, int index) {
  return unzip(archive, [index](zip_t* zip) {
    zip_stat_t entry;
    if (zip_stat_index(zip, index, 0, &entry) != 0) {
      throw InputError("The archive has no file number {}", index);
    }
    return entry;
  });
}

void write_zip(const std::filesystem::path& archive, const std::string& name,
               const std::filesystem::path& file) {
  zip_files(archive, {{name, file}});
}

void zip_folder(const std::filesystem::path& archive, const std::filesystem::path& folder) {
  NamedFiles files;
  for (const auto& file : list_files(folder, true)) {
    files.emplace_back(file.lexically_relative(folder), file);
  }
  zip_files(archive, files);
}

}  // namespace herdmask
