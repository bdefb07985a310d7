#include "label_studio/api.h"

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>

#include "common/environment.h"
#include "formats/text.h"
#include "http/json_view.h"

namespace herdmask::label_studio {
namespace {

using http::JsonView;
using Clock = std::chrono::steady_clock;

/// The middle part of a JWT, as JSON; an empty object for a legacy token.
std::string claims_of(std::string_view token) {
  const std::size_t dot = token.find('.');
  if (dot == std::string_view::npos) return "{}";
  const std::string_view rest = token.substr(dot + 1);
  return from_base64(rest.substr(0, rest.find('.')), "Label Studio's token");
}

}  // namespace

Api::Api(http::Url url, std::string token) : url_(std::move(url)), token_(std::move(token)) {
  try {
    kind_ = JsonView::of(claims_of(token_))["token_type"].string_or("");
  } catch (const Error&) {
    throw InputError("Label Studio's token is damaged: copy it again from Account & Settings");
  }
}

http::Response Api::send(http::Call call) {
  if (!has_token() || call.url.origin() != url_.origin()) return http::send(call);
  call.authorization = authorization(false);
  http::Response response = http::send(call);
  if (response.status != 401 || kind_ != "refresh") return response;
  call.authorization = authorization(true);
  return http::send(call);
}

std::string Api::request(std::string method, const std::string& path, std::string_view body) {
  const http::Call call{.method = std::move(method),
                        .url = url_.below(path),
                        .body = body,
                        .timeout = std::chrono::minutes(10)};
  http::Response response = send(call);
  require_success(response, call.url);
  return std::move(response.body);
}

std::string Api::authorization(bool renew) {
  if (kind_.empty()) return "Token " + token_;
  if (kind_ != "refresh") return "Bearer " + token_;

  const std::lock_guard lock(mutex_);
  if (renew || access_token_.empty() || Clock::now() >= renew_at_) {
    const std::string body = nlohmann::json{{"refresh", token_}}.dump();
    const http::Call call{.method = "POST",
                          .url = url_.below("/api/token/refresh/"),
                          .body = body,
                          .timeout = std::chrono::seconds(10)};
    const http::Response response = http::send(call);
    require_success(response, call.url);
    access_token_ = JsonView::of(response.body)["access"].string();
    // By its own span and not by its expiry, as the two machines' clocks may differ.
    const std::string claims = claims_of(access_token_);
    const JsonView times = JsonView::of(claims);
    const double span = times["exp"].number_or(0) - times["iat"].number_or(0);
    renew_at_ = Clock::now() + std::chrono::seconds(std::lround(std::clamp(span, 0., 300.) * 0.8));
  }
  return "Bearer " + access_token_;
}

void require_success(const http::Response& response, const http::Url& url) {
  if (response.status / 100 == 2) return;
  if (response.status == 401) {
    throw http::StatusError(502,
                            "{} answered 401: set LABEL_STUDIO_API_KEY to a valid personal access "
                            "token of the Label Studio at LABEL_STUDIO_URL",
                            url.shown());
  }
  throw http::StatusError(502, "{} answered {}", url.shown(), response.status);
}

std::string query_escaped(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) || std::string_view("/.-_%").contains(c);
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return escaped;
}

std::string token_from_environment() {
  return from_environment({"LABEL_STUDIO_API_KEY", "LABEL_STUDIO_ACCESS_TOKEN"});
}

}  // namespace herdmask::label_studio
