#include "label_studio/media.h"

#include <algorithm>

#include "formats/text.h"
#include "http/base64.h"

namespace herdmask::label_studio {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_web_address(std::string_view address) {
  return starts_with_any(lower_case(address.substr(0, 8)), {"http://", "https://"});
}

/// The rest of `target` if it lies beneath the path of `site`.
std::optional<std::string> beneath(const http::Url& site, std::string_view target) {
  if (!target.starts_with(site.path() + '/')) return std::nullopt;
  return std::string(target.substr(site.path().size()));
}

}  // namespace

Media::Media(std::string_view address, int task_id, std::shared_ptr<Api> api, Reach reach)
    : api_(std::move(api)), reach_(std::move(reach)) {
  if (const auto target = within_label_studio(address)) {
    urls_ = {base().below(*target)};
    never_changes_ = urls_[0].path().starts_with(base().path() + "/data/upload/");
  } else if (is_web_address(address)) {
    urls_ = {http::Url(address)};
  } else if (address.starts_with("upload/")) {
    urls_ = {base().below("/storage-data/uploaded/?filepath=" + query_escaped(address)),
             base().below(fmt::format("/data/{}", address))};
    never_changes_ = true;
  } else if (starts_with_any(address, {"s3://", "gs://", "azure-blob://"})) {
    urls_ = {base().below(
        fmt::format("/tasks/{}/presign/?fileuri={}", task_id, http::to_url_base64(address)))};
  } else {
    throw InputError("The task's '{}' is neither in Label Studio nor a web or storage address",
                     address.substr(0, std::min<std::size_t>(address.find('?'), 100)));
  }
}

const http::Url& Media::base() const {
  if (!api_) {
    throw InputError(
        "The task's file is in Label Studio: start herdmask with LABEL_STUDIO_URL "
        "and LABEL_STUDIO_API_KEY set");
  }
  return api_->url();
}

/// The path and query beneath Label Studio's own, if that is where the address points.
std::optional<std::string> Media::within_label_studio(std::string_view address) const {
  std::vector<http::Url> sites;
  if (reach_.public_url) sites.push_back(*reach_.public_url);
  if (api_) sites.push_back(api_->url());

  if (is_web_address(address)) {
    const http::Url url(address);
    for (const http::Url& site : sites) {
      if (site.origin() != url.origin()) continue;
      if (auto target = beneath(site, url.target())) return target;
    }
    return std::nullopt;
  }
  std::vector<std::string> readings{std::string(address)};
  for (const http::Url& site : sites) {
    if (auto target = beneath(site, address)) readings.insert(readings.begin(), *target);
  }
  for (const std::string& target : readings) {
    if (starts_with_any(target, {"/data/", "/storage-data/", "/tasks/", "/static/"})) return target;
  }
  return std::nullopt;
}

void Media::set_login(std::string_view user, std::string_view password) {
  if (!user.empty()) login_ = "Basic " + http::to_base64(fmt::format("{}:{}", user, password));
}

bool Media::allowed(const http::Url& url) const {
  return std::ranges::any_of(reach_.allowed_hosts, [&](const std::string& entry) {
    const std::string host = lower_case(entry);
    return url.host() == host || url.origin().ends_with("://" + host);
  });
}

/// Only the routes that serve media, so that a task cannot have us call the API as its owner.
bool Media::needs_token(const http::Url& url) const {
  if (!api_ || url.origin() != base().origin()) return false;
  const std::string path = lower_case(beneath(base(), url.path()).value_or(""));
  if (path.contains("%2f") || path.contains("%2e%2e")) {
    return false;
  }
  return starts_with_any(path, {"/data/", "/storage-data/"}) ||
         (starts_with_any(path, {"/tasks/", "/projects/"}) &&
          (path.ends_with("/presign") || path.ends_with("/resolve")));
}

std::optional<std::string> Media::fetch(const Download& download) const {
  const auto trusted = [this](const http::Url& url) {
    return allowed(url) || (api_ && url.origin() == base().origin());
  };
  http::Response response;
  for (const http::Url& url : urls_) {
    http::Call call{.url = url,
                    .authorization = allowed(url) ? login_ : "",
                    .trusted = trusted,
                    .timeout = download.timeout,
                    .most_bytes = download.most_bytes,
                    .sink = download.sink,
                    .heartbeat = download.heartbeat};
    if (!download.etag.empty()) call.headers["if-none-match"] = download.etag;
    response = needs_token(url) ? api_->send(call) : http::send(call);
    if (response.status == 304 && !download.etag.empty()) return std::nullopt;
    if (response.status / 100 == 2) break;
  }
  require_success(response, urls_.back());
  return std::string(http::header(response.headers, "etag"));
}

}  // namespace herdmask::label_studio
