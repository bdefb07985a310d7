#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace herdmask {

/// Takes a file's bytes, piece by piece.
using Sink = std::function<void(std::string_view)>;

/// Text that comes frame by frame but is written section by section, as tracks are. It waits in a
/// nameless file, which takes no memory and which a killed job does not leave behind.
class Spool {
 public:
  /// The file is made in `folder`, as /tmp may itself be memory.
  explicit Spool(std::filesystem::path folder) : folder_(std::move(folder)) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  /// `separator` goes in front, unless the section is empty so far.
  void append(int section, std::string_view text, std::string_view separator = {});
  void copy(int section, const Sink& sink) const;

 private:
  struct Section {
    std::vector<std::pair<std::int64_t, std::size_t>> stored;  ///< Offsets and lengths.
    std::string held;
  };

  void store_all();

  std::filesystem::path folder_;
  std::map<int, Section> sections_;
  std::size_t held_bytes_ = 0;
  int file_ = -1;
  std::int64_t file_bytes_ = 0;
};

}  // namespace herdmask
