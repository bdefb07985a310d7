#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "http/message.h"

namespace herdmask::http {

/// Runs on a thread of its own for each request, so it may block. What it throws becomes the reply.
using Handler = std::function<Response(const Request&)>;

/// Is told of a request once it is answered. It must not throw.
using Watcher = std::function<void(const Request&, const Response&,
                                   std::chrono::duration<double, std::milli> taken)>;

class Router {
 public:
  /// A path that ends in `*` matches every path that starts with the rest.
  void add(std::string method, std::string path, Handler handler);

  /// Hands over every path that starts with `prefix`, whatever the method. Browsers reach only
  /// this handler, so it has to check their origin itself.
  void open_to_browsers(std::string prefix, Handler handler);
  /// The watcher hears of all other requests.
  void watch(Watcher watcher) { watcher_ = std::move(watcher); }

  /// Failures are logged and become replies.
  [[nodiscard]] Response respond(const Request& request) const;

 private:
  struct Route {
    std::string method;
    std::string path;
    Handler handler;
  };

  [[nodiscard]] const Handler& handler_for(const Request& request) const;
  [[nodiscard]] bool is_for_browsers(const Request& request) const;

  std::vector<Route> routes_;
  Route for_browsers_;
  Watcher watcher_;
};

}  // namespace herdmask::http
