#pragma once

#include <filesystem>
#include <string>

namespace herdmask {

/// The one XML or JSON file in an archive, as CVAT's exports have it. Nothing is unpacked to disk.
/// Throws InputError if there is none or there are several, and LimitError if it is too large.
std::string unzip_annotations(const std::filesystem::path& archive);

/// The file at this place in the archive, counted from 0. Throws as unzip_annotations does.
std::string unzip_entry(const std::filesystem::path& archive, int index);

/// Makes an archive that holds `file` under `name`.
void write_zip(const std::filesystem::path& archive, const std::string& name,
               const std::filesystem::path& file);
/// Makes an archive of all the files in and below `folder` that are not hidden.
void zip_folder(const std::filesystem::path& archive, const std::filesystem::path& folder);

}  // namespace herdmask
