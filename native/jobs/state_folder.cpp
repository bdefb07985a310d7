#include "jobs/state_folder.h"

#include <cerrno>
#include <cstdlib>
#include <random>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/content_key.h"
#include "common/error.h"
#include "common/files.h"

namespace herdmask {
namespace {

constexpr std::size_t checksum_size = 32;

std::filesystem::path temporary_path() {
  std::random_device random;
  return std::filesystem::temp_directory_path() /
         fmt::format("herdmask-{:08x}{:08x}", random(), random());
}

}  // namespace

StateFolder::StateFolder(const std::filesystem::path& path, int format)
    : path_(path.empty() ? temporary_path() : path), temporary_(path.empty()) {
  std::error_code problem;
  std::filesystem::create_directories(path_, problem);
  if (temporary_ && !problem)
    std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
  if (!problem) lock_ = open((path_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) {
    if (!problem) problem.assign(errno, std::generic_category());
    throw Error("Cannot write {}: {}", path_.string(), problem.message());
  }
  try {
    claim(format);
  } catch (...) {
    close(lock_);
    throw;
  }
}

void StateFolder::claim(int format) const {
  // The system lifts the lock however the process ends.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("Another herdmask job is working in {}. Wait for it, or stop it",
                     path_.string());
  }
  if (temporary_) return;
  const std::filesystem::path file = path_ / "format";
  const long found =
      std::filesystem::exists(file) ? std::strtol(read_file(file).c_str(), nullptr, 10) : 0;
  if (found > format) {
    throw InputError(
        "{} was saved in format {}, but this herdmask reads up to {}. Upgrade herdmask",
        path_.string(), found, format);
  }
  remove_files(path_, is_draft);
  if (found != format) write_file(file, fmt::format("{}\n", format));
}

StateFolder::~StateFolder() {
  std::error_code ignored;
  if (temporary_) std::filesystem::remove_all(path_, ignored);
  close(lock_);
}

void StateFolder::save(const std::string& name, std::string bytes) const {
  bytes += ContentKey::of(bytes).hex();
  write_file(path_ / name, bytes);
}

std::optional<std::string> StateFolder::load(const std::string& name) const {
  if (!std::filesystem::exists(path_ / name)) return std::nullopt;
  std::string bytes = read_file(path_ / name);
  if (bytes.size() < checksum_size) return std::nullopt;
  const std::string checksum = bytes.substr(bytes.size() - checksum_size);
  bytes.resize(bytes.size() - checksum_size);
  if (ContentKey::of(bytes).hex() != checksum) return std::nullopt;
  return bytes;
}

void StateFolder::remove(const std::string& name) const { std::filesystem::remove(path_ / name); }

void remove_files(const std::filesystem::path& folder,
                  const std::function<bool(std::string_view name)>& matches) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (matches(entry.path().filename().native())) std::filesystem::remove(entry, ignored);
  }
}

bool is_draft(std::string_view name) {
  return name.size() == 14 && name.starts_with('.') && name.ends_with(".part");
}

}  // namespace herdmask
