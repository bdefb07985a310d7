#include "formats/output.h"

#include <cerrno>
#include <fstream>

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "common/content_key.h"
#include "common/error.h"
#include "common/files.h"
#include "formats/archive.h"
#include "formats/names.h"
#include "formats/text.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view list_name = ".herdmask-written";
constexpr std::string_view version_mark = "version ";
constexpr int list_version = 1;

std::string fingerprint(const std::string& name, const fs::path& file) {
  ContentKey key = ContentKey::of(name);
  std::ifstream stream(file, std::ios::binary);
  for (std::string block(1 << 16, '\0'); stream;) {
    stream.read(block.data(), std::ssize(block));
    key = key.then({block.data(), static_cast<std::size_t>(stream.gcount())});
  }
  return key.hex();
}

void check_writable(fs::path folder) {
  std::error_code ignored;
  for (folder = fs::absolute(folder); !fs::exists(folder, ignored);) folder = folder.parent_path();
  if (!fs::is_directory(folder)) throw InputError("{} is a file, not a folder", folder.string());
  if (access(folder.c_str(), W_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError("Cannot write in {}: {}", folder.string(), reason);
  }
}

}  // namespace

Output::Output(fs::path folder, std::string only_file)
    : folder_(folder.empty() ? "." : std::move(folder)), only_file_(std::move(only_file)) {
  check_writable(folder_);
  const fs::path list = folder_ / list_name;
  const std::string lines = fs::exists(list) ? read_file(list) : "";
  for (const std::string_view line : split(lines, "\n")) {
    written_before_.emplace(line);
    if (!line.starts_with(version_mark)) continue;
    list_started_ = true;
    if (const double version = parse_number(line.substr(version_mark.size()), "version");
        version > list_version) {
      throw InputError("{} is of format {}, and this herdmask reads up to {}: upgrade it",
                       list.string(), version, list_version);
    }
  }
  if (single()) refuse_if_foreign(only_file_);
}

bool Output::is_foreign(const std::string& name) const {
  const fs::path file = folder_ / name;
  if (!fs::exists(file)) return false;
  if (!fs::is_regular_file(file)) return true;
  return !fs::is_empty(file) && !written_before_.contains(fingerprint(name, file));
}

void Output::refuse_if_foreign(const std::string& name) const {
  if (!is_foreign(name)) return;
  throw InputError(
      "{} was made or changed outside herdmask, so it is not replaced: move it, or write elsewhere",
      (folder_ / name).string());
}

bool Output::save(const std::string& name, const std::function<void(const Sink&)>& produce) {
  const std::string& target = single() ? only_file_ : name;
  DraftFile draft(folder_ / target);
  produce([&](std::string_view bytes) { draft.write(bytes); });
  if (!single() || extension_of(target) != ".zip") return commit(draft, target);
  DraftFile archive(folder_ / target);
  write_zip(archive.flushed_path(), name, draft.flushed_path());
  return commit(archive, target);
}

bool Output::save(const std::string& name, std::string_view bytes) {
  return save(name, [&](const Sink& sink) { sink(bytes); });
}

bool Output::commit(DraftFile& draft, const std::string& name) {
  const std::string print = fingerprint(name, draft.flushed_path());
  if (is_foreign(name) && print != fingerprint(name, folder_ / name)) {
    if (single()) refuse_if_foreign(name);
    if (kept_++ == 0) first_kept_ = name;
    return false;
  }
  // Listed before it is renamed, so that a killed job still knows the file for its own. An entry
  // starts its line, so that one cut short by a full disk cannot spoil the next.
  if (!written_before_.contains(print)) {
    std::ofstream list(folder_ / list_name, std::ios::app);
    if (!std::exchange(list_started_, true)) list << '\n' << version_mark << list_version;
    if (!(list << '\n' << print << std::flush)) {
      const std::string reason = std::generic_category().message(errno);
      throw Error("Cannot write in {}: {}", folder_.string(), reason);
    }
  }
  draft.commit();
  ++saved_;
  return true;
}

void Output::finish() const {
  if (kept_ == 0) return;
  if (saved_ == 0) refuse_if_foreign(first_kept_);
  spdlog::warn("Kept {} file(s) in {} that were made or changed outside herdmask, first {}", kept_,
               folder_.string(), first_kept_);
}

}  // namespace herdmask
