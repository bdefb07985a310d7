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

const Router::Route& Router::route_for(const Request& request) const {
  if (is_for_browsers(request)) return for_browsers_;
  // The rest is for the tools' servers. A browser names the page's origin, and any page that the
  // user has open could otherwise post to a port on loopback.
  if (request.headers.contains("origin")) {
    throw StatusError(403, "Requests from web pages are refused");
  }
  const Route* other_method = nullptr;
  for (const Route& route : routes_) {
    if (!matches(route.path, request.path)) continue;
    if (route.method == request.method) return route;
    other_method = &route;
  }
  if (other_method) throw StatusError(405, "This route takes {}", other_method->method);
  throw StatusError(404, "No such route");
}

Response Router::respond(const Request& request) const {
  const auto start = std::chrono::steady_clock::now();
  const Route* route = nullptr;
  Response response;
  try {
    route = &route_for(request);
    response = route->handler(request);
  } catch (const std::exception& error) {
    response = error_response(error);
  }
  const Milliseconds taken = std::chrono::steady_clock::now() - start;
  note(request.method + ' ' + request.path, route, response, taken);
  if (watcher_ && !is_for_browsers(request)) watcher_(request, response, taken);
  return response;
}

Response Router::refuse(const StatusError& cause) const {
  Response response = error_response(cause);
  note("A request", nullptr, response, {});
  return response;
}

/// Headers, queries and bodies can hold secrets, so none of them is logged.
void Router::note(const std::string& asked, const Route* route, const Response& response,
                  Milliseconds taken) const {
  metrics_->count(route ? route->path : "none", response.status, taken);
  spdlog::log(response.status < 400 ? spdlog::level::info : spdlog::level::warn,
              "{} {} {:.1f} ms{}{}", printable(asked), response.status, taken.count(),
              response.reason.empty() ? "" : ": ", printable(response.reason));
}

}  // namespace herdmask::http
