#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace herdmask {

/// A file written under a hidden name beside its target, and renamed once it is whole: a crash or a
/// full disk leaves the old file as it was. Missing folders are created. Failures throw Error.
class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path target);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  /// Removes the draft unless it was committed.
  ~DraftFile();

  void write(std::string_view bytes);
  /// Where the draft lies with all that was written so far, for a library that works on paths.
  const std::filesystem::path& flushed_path();
  void commit();

 private:
  void check(bool succeeded) const;

  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::FILE* file_ = nullptr;
};

}  // namespace herdmask
