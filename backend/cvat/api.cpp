#include "cvat/api.h"

#include <algorithm>
#include <charconv>
#include <thread>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "common/environment.h"
#include "formats/text.h"
#include "http/base64.h"

namespace herdmask::cvat {
namespace {

using namespace std::chrono_literals;

constexpr int most_waits = 20;
constexpr int read_attempts = 3;

std::string authorization_from_environment() {
  if (const std::string token = from_environment({"CVAT_ACCESS_TOKEN"}); !token.empty()) {
    // Before 2.48 there are only the keys that signing in gives, which are 40 hex digits.
    const bool is_key =
        token.size() == 40 && token.find_first_not_of("0123456789abcdef") == std::string::npos;
    return (is_key ? "Token " : "Bearer ") + token;
  }
  const std::string user = from_environment({"CVAT_USERNAME"});
  const char* password = std::getenv("CVAT_PASSWORD");
  if (user.empty() || !password) {
    throw InputError("Set CVAT_ACCESS_TOKEN, or CVAT_USERNAME and CVAT_PASSWORD");
  }
  return "Basic " + http::to_base64(user + ':' + password);
}

std::chrono::seconds retry_after(const http::Response& response) {
  const std::string_view text = http::header(response.headers, "retry-after");
  int seconds = 5;
  std::from_chars(text.begin(), text.end(), seconds);
  return std::chrono::seconds(std::clamp(seconds, 0, 3600));
}

[[noreturn]] void complain(const http::Call& call, const http::Response& response) {
  const std::string where =
      fmt::format("CVAT answered {} to {} {}", response.status, call.method, call.url.shown());
  if (response.status == 401) throw InputError("{}: the token or password is wrong", where);
  if (response.status == 403) {
    throw InputError("{}: {}", where,
                     call.method == "GET" ? "this user may not see it"
                                          : "the token is read-only, or its user may not annotate");
  }
  if (response.status == 404) throw InputError("{}: check --url and the number", where);
  const std::string detail = http::printable(response.body);
  if (response.status < 500 && response.status != 429) throw InputError("{}: {}", where, detail);
  throw http::StatusError(502, "{}: {}", where, detail);
}

}  // namespace

Api::Api(http::Url url) : url_(std::move(url)), authorization_(authorization_from_environment()) {}

std::string Api::send(std::string_view method, std::string_view path, std::string_view body) const {
  const http::Call call{.method = std::string(method),
                        .url = url_.below(path),
                        .body = body,
                        .authorization = authorization_,
                        .timeout = 15min,
                        .most_bytes = std::size_t{1} << 30};
  for (int waits = 0;; ++waits) {
    http::Response response = http::send(call);
    if (response.status / 100 == 2) return std::move(response.body);
    if (response.status != 429 || waits == most_waits) complain(call, response);
    spdlog::info("CVAT asks for a pause of {} s", retry_after(response).count());
    std::this_thread::sleep_for(retry_after(response));
  }
}

std::string Api::get_bytes(std::string_view path) const {
  for (int attempt = 1;; ++attempt) {
    try {
      return send("GET", path, {});
    } catch (const http::StatusError&) {
      if (attempt == read_attempts) throw;
    }
    std::this_thread::sleep_for(attempt * 500ms);
  }
}

Json Api::get(std::string_view path) const {
  const std::string body = get_bytes(path);
  if (trimmed(body).starts_with('<')) {
    throw InputError("{} is a web page: give --url as CVAT's own address, with no page after it",
                     url_.below(path).shown());
  }
  return parse_json(body);
}

std::vector<Json> Api::list(std::string_view path) const {
  std::vector<Json> results;
  // `next` is only taken as a yes or no: behind a proxy, it may name another host.
  for (int number = 1;; ++number) {
    const Json page = get(fmt::format("{}&page={}", path, number));
    std::ranges::copy(list_at(page, "results"), std::back_inserter(results));
    if (!find_member(page, "next")) return results;
  }
}

void Api::patch(std::string_view path, const Json& body) const {
  std::ignore = send("PATCH", path, body.dump());
}

}  // namespace herdmask::cvat
