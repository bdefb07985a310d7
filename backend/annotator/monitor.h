#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "formats/json.h"
#include "http/message.h"
#include "inference/inference.h"

namespace herdmask::annotator {

/// What the status view shows: the model, timings and the tools' recent requests. Of a request it
/// keeps no header, query or body, as those can hold secrets. Any thread may use it.
class Monitor {
 public:
  /// A loader that also notes which model came, or why none did.
  Inference::Loader watching(Inference::Loader load);

  void note_request(const http::Request& request, const http::Response& response,
                    Milliseconds taken);
  void note_time(const std::string& step, Milliseconds taken);

  [[nodiscard]] Json report() const;

 private:
  struct Entry {
    std::string tool;
    std::string kind;
    std::string route;
    int status = 0;
    std::string error;
    std::chrono::steady_clock::time_point when;
    Milliseconds taken{};
    int count = 1;  ///< Like requests in a row make one entry.
  };

  mutable std::mutex mutex_;
  std::string model_;
  std::string failure_;
  std::deque<Entry> requests_;  ///< The newest first.
  std::map<std::string, std::deque<double>> times_;
};

}  // namespace herdmask::annotator
