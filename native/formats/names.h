#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// Pictures are named in many ways: by Windows paths, by addresses, with or without an extension.

namespace herdmask {

/// A name with "/" between folders that cannot lead out of the folder it is put in. Of an absolute
/// path, an address or a path that climbs, only the last part is left.
std::string safe_name(std::string_view stated);

/// Only the extension of an image or of a text file is taken off: other dots are part of the name.
std::string without_extension(const std::string& name);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// The frame that a name like 00150.png or barn_frame_000150.jpg stands for.
std::optional<int> frame_in_name(const std::string& name);

/// Finds names again whatever their extension, their case and the folders in front of them.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string> names);

  /// The place of the name that agrees furthest from the end. Throws InputError if two do equally.
  [[nodiscard]] std::optional<int> find(const std::string& name) const;

 private:
  std::vector<std::string> names_;
  /// From each way a name can end, by whole folders, to the names that end so.
  std::unordered_map<std::string, std::vector<int>> endings_;
};

/// The files in a folder, or in all below it, in natural order and without hidden ones.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder, bool below);

}  // namespace herdmask
