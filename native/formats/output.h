#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>

#include "common/draft_file.h"
#include "formats/spool.h"

namespace herdmask {

/// Puts files in a folder without ever replacing a person's work. A hidden list there holds a hash
/// of each file that herdmask wrote, so a file that was made or changed elsewhere is not on it.
class Output {
 public:
  /// If `only_file` is given, that is where the one file goes, whatever name it is saved under.
  /// Throws InputError if it is not ours, or if the folder cannot be written to.
  Output(std::filesystem::path folder, std::string only_file);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] bool single() const { return !only_file_.empty(); }
  [[nodiscard]] const std::string& only_file() const { return only_file_; }
  /// Whether the file exists, and was made or changed outside herdmask.
  [[nodiscard]] bool is_foreign(const std::string& name) const;

  /// If the only file is a ZIP, `name` is the name within it. False if a person's file was kept.
  bool save(const std::string& name, const std::function<void(const Sink&)>& produce);
  bool save(const std::string& name, std::string_view bytes);

  /// Warns of the files that were kept, and throws InputError if no other was written.
  void finish() const;

 private:
  void refuse_if_foreign(const std::string& name) const;
  bool commit(DraftFile& draft, const std::string& name);

  std::filesystem::path folder_;
  std::string only_file_;
  std::set<std::string, std::less<>> written_before_;
  bool list_started_ = false;
  int saved_ = 0;
  int kept_ = 0;
  std::string first_kept_;
};

}  // namespace herdmask
