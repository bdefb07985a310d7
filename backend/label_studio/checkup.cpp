#include "label_studio/checkup.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "label_studio/pages.h"

namespace herdmask::label_studio {
namespace {

using Verdict = http::Checkup::Verdict;

const std::string how_to_connect =
    "Connect herdmask's address under Settings > Model. Label Studio needs "
    "ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false for that";

Json get(Api& api, const std::string& path) { return parse_json(api.request("GET", path)); }

/// Asking for these makes Label Studio try each again.
Json backends_of(Api& api, std::int64_t project) {
  return get(api, fmt::format("/api/ml/?project={}", project));
}

std::string check_backends(const Json& backends) {
  if (as_list(backends, "The backends").empty()) throw Error("It has none. {}", how_to_connect);
  const Json& backend = backends.front();
  const std::string address = http::Url(text_at(backend, "url")).shown();
  const std::string state = text_at(backend, "state");
  if (state == "DI") {
    throw Error(
        "Label Studio cannot reach {}. Start `herdmask serve`, with a --host that Label Studio "
        "can reach",
        address);
  }
  if (state == "ER")
    throw Error("{} answered: {}", address, http::printable(text_at(backend, "error_message")));
  if (!flag_at(backend, "is_interactive")) {
    throw Error("Clicks are not sent. Turn on Interactive preannotations under Settings > Model");
  }
  return "connected to " + address;
}

void check_project(const http::Checkup& checkup, const Json& project, const Json& backends) {
  const std::string name = fmt::format("Project {}'s ", integer_at(project, "id"));
  checkup.run(name + "backend", [&] { return check_backends(backends); });
  Config config;
  checkup.run(name + "config", [&] {
    config = Config::parse(text_at(project, "label_config"));
    if (config.objects.empty()) throw Error("It has no Image or Video: copy one from the manual");
    config.check_usable();
    return "it has a place for results";
  });
  const auto takes_clicks = [](const Control& control) { return control.shape() == "keypoint"; };
  if (labels_images(config) && std::ranges::none_of(config.controls, takes_clicks)) {
    checkup.report(
        Verdict::note, name + "config",
        fmt::format(R"(To click, add <KeyPoint name="click" toName="{}" smartOnly="true"/>)",
                    config.first_object_of("image")->name));
  }
}

std::string check_projects(const http::Checkup& checkup, Api& api, std::optional<int> only) {
  if (only) {
    check_project(checkup, get(api, fmt::format("/api/projects/{}/", *only)),
                  backends_of(api, *only));
    return "1 checked";
  }
  int checked = 0;
  for (int number = 1;; ++number) {
    const Json page = get(api, fmt::format("/api/projects/?page={}&page_size=100", number));
    for (const Json& project : list_at(page, "results")) {
      const Json backends = backends_of(api, integer_at(project, "id"));
      if (backends.empty()) continue;
      check_project(checkup, project, backends);
      ++checked;
    }
    if (!find_member(page, "next")) break;
  }
  if (checked == 0) throw Error("None has a backend. {}", how_to_connect);
  return fmt::format("{} checked", checked);
}

}  // namespace

void check_up(const http::Checkup& checkup, const http::Url& url, const std::string& token,
              std::optional<int> project) {
  const auto reached = [&] {
    require_success(http::send({.url = url.below("/health"), .timeout = std::chrono::seconds(10)}),
                    url);
    return url.shown();
  };
  std::optional<Api> api;
  const auto signed_in = [&] {
    if (token.empty()) throw Error("LABEL_STUDIO_API_KEY is not set");
    api.emplace(url, token);
    return "signed in as " + text_at(get(*api, "/api/current-user/whoami"), "email");
  };
  std::ignore =
      checkup.run("Label Studio", reached,
                  "Start Label Studio, and give its own address as LABEL_STUDIO_URL") &&
      checkup.run("Label Studio's token", signed_in, "Make one under Account & Settings") &&
      checkup.run("Label Studio's projects",
                  [&] { return check_projects(checkup, *api, project); });
}

}  // namespace herdmask::label_studio
