#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/timed.h"
#include "http/message.h"
#include "http/metrics.h"

namespace herdmask::http {

/// Runs on a thread of its own for each request, so it may block. What it throws becomes the reply.
using Handler = std::function<Response(const Request&)>;

/// Is told of a request once it is answered. It must not throw.
using Watcher = std::function<void(const Request&, const Response&, Milliseconds taken)>;

class Router {
 public:
  /// A path that ends in `*` matches every path that starts with the rest.
  void add(std::string method, std::string path, Handler handler);

  /// Hands over every path that starts with `prefix`, whatever the method. Browsers reach only
  /// this handler, so it has to check their origin itself.
  void open_to_browsers(std::string prefix, Handler handler);
  /// The watcher hears of all other requests.
  void watch(Watcher watcher) { watcher_ = std::move(watcher); }

  /// It stays where it is when the router is moved.
  [[nodiscard]] Metrics& metrics() const { return *metrics_; }

  /// Failures become replies. Each request is counted, and gets one line in the log.
  [[nodiscard]] Response respond(const Request& request) const;
  /// The same for one that could not be read.
  [[nodiscard]] Response refuse(const StatusError& cause) const;

 private:
  struct Route {
    std::string method;
    std::string path;
    Handler handler;
  };

  [[nodiscard]] const Route& route_for(const Request& request) const;
  void note(const std::string& asked, const Route* route, const Response& response,
            Milliseconds taken) const;
  [[nodiscard]] bool is_for_browsers(const Request& request) const;

  std::vector<Route> routes_;
  Route for_browsers_;
  Watcher watcher_;
  std::shared_ptr<Metrics> metrics_ = std::make_shared<Metrics>();
};

}  // namespace herdmask::http
