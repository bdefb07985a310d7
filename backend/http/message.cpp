#include "http/message.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace herdmask::http {
namespace {

int status_of(const std::exception& error) {
  if (const auto* stated = dynamic_cast<const StatusError*>(&error)) return stated->status();
  if (dynamic_cast<const LimitError*>(&error)) return 413;
  if (dynamic_cast<const InputError*>(&error)) return 422;
  return 500;
}

}  // namespace

std::string_view header(const Headers& headers, std::string_view name) {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Response json_response(std::string json) {
  return {.headers = {{"content-type", "application/json"}}, .body = std::move(json)};
}

Response error_response(const std::exception& error) {
  const std::string cause = printable(error.what());
  Response response = json_response(nlohmann::json{{"error", cause}}.dump());
  response.status = status_of(error);
  response.reason = cause;
  if (response.status == 429 || response.status == 503) response.headers["retry-after"] = "1";
  if (response.status == 401) response.headers["www-authenticate"] = "Basic realm=\"herdmask\"";
  return response;
}

std::string printable(std::string_view text) {
  constexpr std::size_t longest = 400;
  std::string line(text.substr(0, longest));
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

}  // namespace herdmask::http
