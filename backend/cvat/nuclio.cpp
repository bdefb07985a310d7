#include "cvat/nuclio.h"

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "http/client.h"

namespace herdmask::cvat {
namespace {

using namespace std::chrono_literals;

http::Response forward(const http::Request& request, const http::Url& url,
                       std::chrono::milliseconds timeout) {
  http::Call call{.method = request.method, .url = url, .body = request.body, .timeout = timeout};
  for (const auto& [name, value] : request.headers) {
    // x-nuclio-invoke-url would have nuclio call any address that the caller names.
    const bool for_nuclio = name.starts_with("x-nuclio-") && name != "x-nuclio-invoke-url";
    if (for_nuclio || name == "user-agent" || name == "content-type") call.headers[name] = value;
  }
  http::Response response = http::send(call);
  std::erase_if(response.headers, [](const auto& field) { return field.first != "content-type"; });
  return response;
}

Json for_cvat(const Json& descriptor) {
  Json kept = {{"metadata", {{"name", ""}, {"annotations", Json::object()}}},
               {"spec", {{"description", ""}}},
               {"status", {{"state", ""}}}};
  for (const char* field : {"/metadata/name", "/metadata/annotations", "/spec/description",
                            "/status/state", "/status/httpPort"}) {
    const Json::json_pointer pointer(field);
    if (descriptor.contains(pointer)) kept[pointer] = descriptor[pointer];
  }
  return kept;
}

bool is_function_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.' || c == '-';
  };
  return std::ranges::all_of(name, allowed) && name.find_first_not_of('.') != std::string::npos;
}

}  // namespace

Json Nuclio::list(const http::Request& request) const {
  Json functions = Json::object();
  try {
    const http::Response response = forward(request, url_.below("/api/functions"), 2s);
    if (response.status != 200) throw Error("it answered {}", response.status);
    const Json listed = parse_json(response.body);
    if (!listed.is_object()) throw Error("it did not answer with a list of functions");
    for (const auto& [name, descriptor] : listed.items()) functions[name] = for_cvat(descriptor);
  } catch (const Error& error) {
    spdlog::warn("Left out nuclio's functions: {}", http::printable(error.what()));
  }
  return functions;
}

http::Response Nuclio::describe(const http::Request& request, std::string_view name) const {
  if (!is_function_name(name)) throw http::StatusError(404, "No such function");
  const http::Url url = url_.below(fmt::format("/api/functions/{}", name));
  http::Response response = forward(request, url, 10s);
  if (response.status == 200) response.body = for_cvat(parse_json(response.body)).dump();
  return response;
}

http::Response Nuclio::invoke(const http::Request& request) const {
  return forward(request, url_.below("/api/function_invocations"), 120s);
}

}  // namespace herdmask::cvat
