#include "formats/spool.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <unistd.h>

#include "common/error.h"

namespace herdmask {
namespace {

constexpr std::size_t most_held_bytes = std::size_t{4} << 20;

void check(bool succeeded, const std::filesystem::path& folder) {
  if (succeeded) return;
  const std::string reason = std::generic_category().message(errno);
  throw Error("Cannot write in {}: {}", folder.string(), reason);
}

}  // namespace

Spool::~Spool() {
  if (file_ >= 0) close(file_);
}

void Spool::append(int section, std::string_view text, std::string_view separator) {
  const auto [entry, is_new] = sections_.try_emplace(section);
  entry->second.held.append(is_new ? "" : separator).append(text);
  held_bytes_ += text.size();
  if (held_bytes_ > most_held_bytes) store_all();
}

void Spool::store_all() {
  if (file_ < 0) {
    std::error_code ignored;  // Making the file gives the same reason.
    std::filesystem::create_directories(folder_, ignored);
    std::string name = folder_ / ".spool-XXXXXX";
    file_ = mkstemp(name.data());
    check(file_ >= 0 && unlink(name.c_str()) == 0, folder_);
  }
  for (auto& [key, section] : sections_) {
    if (section.held.empty()) continue;
    section.stored.emplace_back(file_bytes_, section.held.size());
    for (std::string_view rest = section.held; !rest.empty();) {
      const ssize_t written = write(file_, rest.data(), rest.size());
      check(written > 0, folder_);
      rest.remove_prefix(written);
      file_bytes_ += written;
    }
    std::string().swap(section.held);
  }
  held_bytes_ = 0;
}

void Spool::copy(int section, const Sink& sink) const {
  const auto found = sections_.find(section);
  if (found == sections_.end()) return;
  std::string block;
  for (const auto& [offset, length] : found->second.stored) {
    block.resize(length);
    check(pread(file_, block.data(), length, offset) == std::ssize(block), folder_);
    sink(block);
  }
  sink(found->second.held);
}

}  // namespace herdmask
