#include "annotator/routes.h"

#include "annotator/api.h"
#include "annotator/page_files.h"

namespace herdmask::annotator {
namespace {

using http::Request;
using http::Response;

constexpr std::string_view api_path = "api/";

const http::Headers page_headers{
    {"cache-control", "no-store"},
    {"content-security-policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"cross-origin-opener-policy", "same-origin"},
    {"cross-origin-resource-policy", "same-origin"}};

bool is_browsing(const Request& request) {
  return http::header(request.headers, "accept").starts_with("text/html");
}

Response redirect() { return {.status = 302, .headers = {{"location", std::string(page_path)}}}; }

Response file_named(std::string_view name) {
  const std::string_view bytes = page_file(name);
  if (bytes.empty()) throw http::StatusError(404, "No such route");
  const std::string type = name.ends_with(".js")    ? "text/javascript"
                           : name.ends_with(".css") ? "text/css"
                           : name.ends_with(".svg") ? "image/svg+xml"
                                                    : "text/html";
  return {.headers = {{"content-type", type + "; charset=utf-8"}}, .body = std::string(bytes)};
}

Response route(Api& api, const Request& request) {
  if (!request.path.starts_with(page_path)) return redirect();
  const std::string_view path = std::string_view(request.path).substr(page_path.size());
  api.options().guard.check(request, path.empty());
  if (path.starts_with(api_path)) return api.answer(request, path.substr(api_path.size()));
  return file_named(path.empty() ? "index.html" : path);
}

Response respond(Api& api, const Request& request) {
  Response response;
  try {
    response = route(api, request);
  } catch (const std::exception& error) {
    response = http::error_response(error);
    // The reason phrase is ASCII, but the page shows names as they are.
    response.body = fmt::format(R"({{"error":{}}})", json_string(error.what()));
    if (is_browsing(request)) {
      response.headers["content-type"] = "text/plain; charset=utf-8";
      response.body = error.what();
    }
  }
  response.headers.insert(page_headers.begin(), page_headers.end());
  return response;
}

}  // namespace

void add_routes(http::Router& router, Inference& inference, Monitor& monitor, Options options) {
  const auto api = std::make_shared<Api>(inference, monitor, std::move(options));
  router.open_to_browsers(std::string(page_path.substr(0, page_path.size() - 1)),
                          [api](const Request& request) { return respond(*api, request); });
  router.watch(std::bind_front(&Monitor::note_request, &monitor));
}

std::optional<Response> redirect_browser(const Request& request) {
  return is_browsing(request) ? std::optional(redirect()) : std::nullopt;
}

}  // namespace herdmask::annotator
