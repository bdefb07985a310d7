#include "http/router.h"

#include <spdlog/spdlog.h>

namespace herdmask::http {
namespace {

bool matches(std::string_view pattern, std::string_view path) {
  if (pattern.ends_with('*')) return path.starts_with(pattern.substr(0, pattern.size() - 1));
  return path == pattern;
}

}  // namespace

void Router::add(std::string method, std::string path, Handler handler) {
  routes_.push_back({std::move(method), std::move(path), std::move(handler)});
}

void Router::open_to_browsers(std::string prefix, Handler handler) {
  for_browsers_ = {.path = std::move(prefix), .handler = std::move(handler)};
}

bool Router::is_for_browsers(const Request& request) const {
  return for_browsers_.handler && request.path.starts_with(for_browsers_.path);
}

const Handler& Router::handler_for(const Request& request) const {
  if (is_for_browsers(request)) return for_browsers_.handler;
  // The rest is for the tools' servers. A browser names the page's origin, and any page that the
  // user has open could otherwise post to a port on loopback.
  if (request.headers.contains("origin")) {
    throw StatusError(403, "Requests from web pages are refused");
  }
  const Route* other_method = nullptr;
  for (const Route& route : routes_) {
    if (!matches(route.path, request.path)) continue;
    if (route.method == request.method) return route.handler;
    other_method = &route;
  }
  if (other_method) throw StatusError(405, "This route takes {}", other_method->method);
  throw StatusError(404, "No such route");
}

Response Router::respond(const Request& request) const {
  const auto start = std::chrono::steady_clock::now();
  Response response;
  try {
    response = handler_for(request)(request);
  } catch (const std::exception& error) {
    response = error_response(error);
    spdlog::warn("{} {}: {} {}", printable(request.method), printable(request.path),
                 response.status, response.reason);
  }
  if (watcher_ && !is_for_browsers(request)) {
    watcher_(request, response, std::chrono::steady_clock::now() - start);
  }
  return response;
}

}  // namespace herdmask::http
