#include "common/draft_file.h"

#include <cerrno>
#include <random>
#include <system_error>

#include <unistd.h>

#include "common/error.h"

namespace herdmask {

DraftFile::DraftFile(std::filesystem::path target)
    : target_(std::move(target)),
      draft_(target_.parent_path() / fmt::format(".{:08x}.part", std::random_device{}())) {
  std::error_code ignored;  // Opening the file gives the same reason, with a better message.
  std::filesystem::create_directories(target_.parent_path(), ignored);
  file_ = std::fopen(draft_.c_str(), "wbx");
  check(file_ != nullptr);
}

DraftFile::~DraftFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void DraftFile::write(std::string_view bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_) == 1);
}

const std::filesystem::path& DraftFile::flushed_path() {
  check(std::fflush(file_) == 0);
  return draft_;
}

void DraftFile::commit() {
  // Opened again, as a library may have put a new file in the draft's place.
  file_ = std::freopen(flushed_path().c_str(), "ab", file_);
  check(file_ != nullptr && fsync(fileno(file_)) == 0 &&
        std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

void DraftFile::check(bool succeeded) const {
  if (succeeded) return;
  const std::string reason = std::generic_category().message(errno);
  throw Error("Cannot write {}: {}", target_.string(), reason);
}

}  // namespace herdmask
