#include <cstdlib>
#include <map>

#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/server_jobs.h"
#include "cvat/routes.h"
#include "http/environment.h"
#include "http/server.h"
#include "inference/inference.h"
#include "label_studio/routes.h"

namespace herdmask::cli {
namespace {

using Stage = Inference::Status::Stage;

struct ServeOptions {
  ModelOptions model;
  http::ServerOptions server;
  std::size_t cache_mib = SegmenterOptions().cache_bytes >> 20;
  std::filesystem::path finder;
  std::string cvat_reply = "auto";
  std::string nuclio_url;
  std::string label_studio_url = http::from_environment({"LABEL_STUDIO_URL", "LABEL_STUDIO_HOST"});
  std::string label_studio_public_url;
  std::vector<std::string> allowed_hosts;
  double video_seconds = label_studio::Options().video_seconds;
};

const std::map<std::string, std::optional<cvat::ReplyForm>> reply_forms{
    {"auto", std::nullopt},
    {"cropped", cvat::ReplyForm::cropped},
    {"shapes", cvat::ReplyForm::shapes},
    {"full", cvat::ReplyForm::full}};

std::optional<http::Url> url_if_given(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(http::Url(text));
}

http::Response health(const Inference& inference) {
  const Stage stage = inference.status().stage;
  const char* model = stage == Stage::ready    ? "ready"
                      : stage == Stage::failed ? "failed"
                                               : "loading";
  return http::json_response(fmt::format(R"({{"status":"UP","model":"{}"}})", model));
}

void serve(const ServeOptions& options) {
  const cvat::Options cvat{reply_forms.at(options.cvat_reply), url_if_given(options.nuclio_url)};
  const label_studio::Options label_studio{
      .url = url_if_given(options.label_studio_url),
      .token = label_studio::token_from_environment(),
      .reach = {url_if_given(options.label_studio_public_url), options.allowed_hosts},
      .password = http::from_environment({"HERDMASK_PASSWORD"}),
      .video_seconds = options.video_seconds};

  Inference inference([&] { return load_model(options.model); }, {options.cache_mib << 20},
                      options.finder);
  http::Router router;
  for (const char* path : {"/", "/health"}) {
    router.add("GET", path, [&](const http::Request&) { return health(inference); });
  }
  cvat::add_routes(router, inference, cvat);
  label_studio::add_routes(router, inference, label_studio);

  http::Server server(options.server, std::move(router));
  spdlog::info("Listening on {}", server.url());
  inference.start();
  server.run([&] {
    spdlog::info("Stopping once the requests in progress are answered");
    inference.stop();
  });
  // All that can be left is a download: of weights, which resumes, or of an image to warm up.
  std::quick_exit(EXIT_SUCCESS);
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto options = std::make_shared<ServeOptions>();
  CLI::App& command = *app.add_subcommand("serve", "Answer CVAT and Label Studio, on one port");
  command.add_option("--host", options->server.host, "The address to listen on");
  command.add_option("--port", options->server.port, "0 takes a free one")
      ->check(CLI::Range(0, 65535));
  command.add_option("--cache-mib", options->cache_mib, "Memory for images already clicked on")
      ->check(CLI::Range(0, 1 << 20));
  command.add_option("--finder", options->finder, "A file from `train finder`, to label with")
      ->check(CLI::ExistingFile);
  command.add_option("--cvat-reply", options->cvat_reply, "auto goes by CVAT's version")
      ->check(CLI::IsMember(reply_forms));
  command.add_option("--nuclio-url", options->nuclio_url,
                     "A nuclio dashboard whose functions CVAT should still see");
  command
      .add_option("--label-studio-url", options->label_studio_url,
                  "Where Label Studio's files are fetched from, if not LABEL_STUDIO_URL. "
                  "The token is LABEL_STUDIO_API_KEY")
      ->default_str("");
  add_reach_options(command, options->label_studio_public_url, options->allowed_hosts);
  command
      .add_option("--video-seconds", options->video_seconds,
                  "How long to track a Label Studio video box for")
      ->check(CLI::Range(0.1, 86400.0));
  add_model_options(command, options->model);
  command.callback([options] { serve(*options); });
}

}  // namespace herdmask::cli
