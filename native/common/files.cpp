#include "common/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <sys/mman.h>

#include "common/draft_file.h"
#include "common/error.h"

namespace herdmask {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

std::string system_reason() { return std::generic_category().message(errno); }

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get())) {
    throw InputError("Cannot read {}: {}", path.string(), system_reason());
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  DraftFile draft(path);
  draft.write(bytes);
  draft.commit();
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (file) size_ = std::filesystem::file_size(path);
  if (size_ > 0) data_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (!file || data_ == MAP_FAILED) {
    throw InputError("Cannot read {}: {}", path.string(), system_reason());
  }
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(data_, size_);
}

}  // namespace herdmask
