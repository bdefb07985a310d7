#pragma once

#include <functional>
#include <string>
#include <vector>

#include "http/message.h"

namespace herdmask::http {

/// Runs on a thread of its own for each request, so it may block. What it throws becomes the reply.
using Handler = std::function<Response(const Request&)>;

class Router {
 public:
  /// A path that ends in `*` matches every path that starts with the rest.
  void add(std::string method, std::string path, Handler handler);

  /// Failures are logged and become replies.
  [[nodiscard]] Response respond(const Request& request) const;

 private:
  struct Route {
    std::string method;
    std::string path;
    Handler handler;
  };

  [[nodiscard]] const Handler& handler_for(const Request& request) const;

  std::vector<Route> routes_;
};

}  // namespace herdmask::http
