#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "common/limits.h"
#include "http/router.h"

namespace herdmask::http {

struct ServerOptions {
  std::string host = "127.0.0.1";
  /// 0 takes a free port.
  int port = 9090;
  /// A client gets this long for its headers, and to make any progress with a body or a reply.
  std::chrono::milliseconds patience = std::chrono::seconds(20);
  /// And this long for a whole body or reply.
  std::chrono::milliseconds transfer_time = std::chrono::seconds(120);
  /// Past this, each new connection closes the one that has been silent the longest.
  std::size_t connections = 256;
  /// The bodies of all requests in progress, together.
  std::size_t body_bytes = limits::request_bytes + (std::size_t{32} << 20);
};

/// One thread moves all bytes, and each request is handled on a thread of its own, so that neither
/// a slow client nor a slow handler holds up another.
class Server {
 public:
  /// Listens at once. Throws InputError if it cannot.
  Server(const ServerOptions& options, Router router);
  ~Server();

  /// As in "http://127.0.0.1:9090".
  [[nodiscard]] std::string url() const;

  /// Serves until stop(), SIGTERM or SIGINT. Then it takes no more connections, calls `on_stop`,
  /// and returns once the requests in progress are answered. A second signal ends the process.
  void run(std::function<void()> on_stop = {});
  /// May be called from any thread.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask::http
