#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace herdmask {

/// Where one job saves its work. It holds nothing that cannot be computed again, so a file that is
/// damaged is taken as missing.
class StateFolder {
 public:
  /// Creates and locks the folder; for an empty path, one that is removed with this object. Throws
  /// InputError if another job holds it, or if its format is newer than `format`.
  StateFolder(const std::filesystem::path& path, int format);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  ~StateFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_temporary() const { return temporary_; }

  void save(const std::string& name, std::string bytes) const;
  [[nodiscard]] std::optional<std::string> load(const std::string& name) const;
  void remove(const std::string& name) const;

 private:
  void claim(int format) const;

  std::filesystem::path path_;
  bool temporary_;
  int lock_ = -1;
};

/// Removes the files directly in `folder` whose names match, as far as it can.
void remove_files(const std::filesystem::path& folder,
                  const std::function<bool(std::string_view name)>& matches);

/// Whether this is the name of what write_file leaves when its process is killed.
bool is_draft(std::string_view name);

}  // namespace herdmask
