#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace herdmask {

/// Throws InputError with the path and the system's reason.
std::string read_file(const std::filesystem::path& path);

/// Writes beside `path`, flushes, then renames: a crash or a full disk leaves the old file whole.
/// Missing folders are created.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A large file's bytes, without copying them. Throws as read_file does.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace herdmask
