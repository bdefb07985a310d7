#include "cvat/checkup.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cvat/api.h"

namespace herdmask::cvat {

void check_up(const http::Checkup& checkup, const http::Url& url) {
  const auto reached = [&] {
    const http::Response about =
        http::send({.url = url.below("/api/server/about"), .timeout = std::chrono::seconds(10)});
    // Some versions tell this only to those who have signed in.
    if (about.status == 401) return url.shown();
    if (about.status != 200 || !about.body.starts_with('{'))
      throw Error("{} does not answer as CVAT does", url.shown());
    return fmt::format("version {} at {}", text_at(parse_json(about.body), "version"), url.shown());
  };
  const auto signed_in = [&] {
    return "signed in as " + text_at(Api(url).get("/api/users/self"), "username");
  };
  const auto serverless = [&] {
    if (!flag_at(Api(url).get("/api/server/plugins"), "MODELS"))
      throw Error("Its AI tools are off");
    return "AI tools are on";
  };
  const auto listed = [&] {
    const Json functions = Api(url).get("/api/lambda/functions");
    const auto is_ours = [](const Json& one) { return text_at(one, "id") == "herdmask-click"; };
    if (std::ranges::none_of(as_list(functions, "The functions"), is_ours))
      throw Error("It lists another server's functions");
    return "it lists herdmask's functions";
  };
  std::ignore =
      checkup.run("CVAT", reached, "Start CVAT, and give its own address as --cvat-url") &&
      checkup.run("CVAT's token", signed_in, "Make a token under Profile > Security") &&
      checkup.run("CVAT's settings", serverless,
                  "Set CVAT_SERVERLESS=1 on cvat_server, and restart it") &&
      checkup.run("CVAT's models", listed,
                  "Point CVAT_NUCLIO_HOST and CVAT_NUCLIO_PORT at `herdmask serve`. From Docker, "
                  "CVAT cannot reach loopback: serve with --host 172.17.0.1");
}

}  // namespace herdmask::cvat
