#include "jobs/download.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/file.h>

#include "common/error.h"
#include "common/files.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

std::string sha256_of(const fs::path& path) {
  const MappedFile file(path);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(file.bytes().data()), file.bytes().size(),
         digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

struct Transfer {
  const Progress& progress;
  curl_off_t resumed_at;
  std::exception_ptr stopped;

  static int report(void* self, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
    auto& transfer = *static_cast<Transfer*>(self);
    const auto megabytes = [&](curl_off_t bytes) {
      return (transfer.resumed_at + bytes) / 1'000'000;
    };
    try {
      if (transfer.progress)
        transfer.progress("Downloading weights (MB)", megabytes(done),
                          total > 0 ? megabytes(total) : 0);
      return 0;
    } catch (...) {
      transfer.stopped = std::current_exception();
      return 1;
    }
  }
};

/// Appends what follows the file's first `have` bytes. False if the server cannot start there.
bool fetch_rest(const std::string& url, std::FILE* file, curl_off_t have,
                const Progress& progress) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 &curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  Transfer transfer{progress, have};
  std::array<char, CURL_ERROR_SIZE> cause{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 20L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 300L);
  set(CURLOPT_RESUME_FROM_LARGE, have);
  set(CURLOPT_WRITEDATA, file);
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, &Transfer::report);
  set(CURLOPT_XFERINFODATA, &transfer);
  if (const char* authorities = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, authorities);

  const CURLcode result = curl_easy_perform(curl.get());
  if (transfer.stopped) std::rethrow_exception(transfer.stopped);
  if (result == CURLE_WRITE_ERROR || std::fflush(file) != 0) {
    throw Error("Cannot save {}: the disk is full or failing", url);
  }
  if (result != CURLE_OK && result != CURLE_RANGE_ERROR) {
    throw Error(
        "Cannot download {}: {}. Run again to resume, or give --model a folder that holds the "
        "weights",
        url, cause.data());
  }
  return result == CURLE_OK;
}

}  // namespace

void download(const std::string& url, const std::string& sha256, const fs::path& path,
              const Progress& progress) {
  const fs::path draft = path.string() + ".part";
  if (!fs::exists(path)) {
    fs::create_directories(path.parent_path());
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(draft.c_str(), "ab"));
    if (!file) throw Error("Cannot write {}", draft.string());
    flock(fileno(file.get()), LOCK_EX);
    // Another process may have finished it while this one waited.
    if (!fs::exists(path)) {
      const auto have = static_cast<curl_off_t>(fs::file_size(draft));
      const auto whole_from = [&](curl_off_t start) {
        fs::resize_file(draft, start);
        return fetch_rest(url, file.get(), start, progress) && sha256_of(draft) == sha256;
      };
      if (!whole_from(have) && (have == 0 || !whole_from(0))) {
        fs::remove(draft);
        throw Error("{} does not have the expected checksum: the download was altered on its way",
                    url);
      }
      return fs::rename(draft, path);
    }
  }
  if (sha256_of(path) != sha256) {
    throw InputError("{} is corrupt: its checksum is wrong. Delete it to download it again",
                     path.string());
  }
}

}  // namespace herdmask
