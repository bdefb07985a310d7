#include <cstdlib>
#include <map>

#include <spdlog/spdlog.h>

#include "annotator/routes.h"
#include "cli/browser.h"
#include "cli/command.h"
#include "cli/server_jobs.h"
#include "common/environment.h"
#include "common/memory.h"
#include "cvat/routes.h"
#include "http/server.h"
#include "inference/inference.h"
#include "jobs/load_model.h"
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
  std::string label_studio_url;
  std::string label_studio_public_url;
  std::vector<std::string> allowed_hosts;
  double video_seconds = label_studio::Options().video_seconds;
  double batch_seconds = label_studio::Options().batch_seconds;
  std::int64_t refiner_steps = label_studio::Options().refiner_steps;
  std::filesystem::path state_root = home_folder() / "label-studio";
  std::vector<std::string> page_hosts;
  /// What `annotate` opens.
  std::filesystem::path opened;
  bool no_browser = false;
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

void add_metrics(http::Router& router, const Inference& inference) {
  http::Metrics& metrics = router.metrics();
  metrics.add_gauge("herdmask_model_ready", "1 once the model has loaded",
                    [&] { return inference.status().stage == Stage::ready ? 1 : 0; });
  metrics.add_gauge("herdmask_waiting_work", "Work that is queued for the networks",
                    [&] { return inference.waiting(); });
  router.add("GET", "/metrics", [&metrics](const http::Request&) { return metrics.report(); });
}

/// They hold a person's work, so they are not in the cache, which anyone may empty.
std::filesystem::path folder_for_drops() {
  std::filesystem::path home = from_environment({"HERDMASK_HOME"});
  if (home.empty()) {
    const std::filesystem::path data = from_environment({"XDG_DATA_HOME"});
    const std::filesystem::path user = from_environment({"HOME"});
    home = (data.empty() ? user / ".local/share" : data) / "herdmask";
  }
  return home / "dropped";
}

annotator::Options page_options(const ServeOptions& options, const label_studio::Options& studio) {
  const bool takes_drops = options.opened.empty();
  annotator::Options page{.opened = takes_drops ? folder_for_drops() : options.opened,
                          .takes_drops = takes_drops,
                          .guard = {options.server.host, options.page_hosts, studio.password},
                          .label_studio_url = studio.url ? studio.url->shown() : "",
                          .has_label_studio_token = !studio.token.empty()};
  if (!takes_drops && !page.guard.listens_on_loopback() && page.guard.password.empty()) {
    throw InputError("Beyond loopback the page needs a password: set HERDMASK_PASSWORD");
  }
  return page;
}

void serve(const ServeOptions& options) {
  share_heaps();
  const cvat::Options cvat{reply_forms.at(options.cvat_reply), url_if_given(options.nuclio_url)};
  const label_studio::Options label_studio{
      .url = url_if_given(options.label_studio_url),
      .token = label_studio::token_from_environment(),
      .reach = {url_if_given(options.label_studio_public_url), options.allowed_hosts},
      .password = from_environment({"HERDMASK_PASSWORD"}),
      .video_seconds = options.video_seconds,
      .batch_seconds = options.batch_seconds,
      .state_root = options.state_root,
      .refiner_steps = options.refiner_steps};

  annotator::Monitor monitor;
  Inference inference(monitor.watching([&] { return load_model(options.model); }),
                      {options.cache_mib << 20}, options.finder);
  http::Router router;
  router.add("GET", "/health", [&](const http::Request&) { return health(inference); });
  router.add("GET", "/", [&](const http::Request& request) {
    return annotator::redirect_browser(request).value_or(health(inference));
  });
  add_metrics(router, inference);
  annotator::add_routes(router, inference, monitor, page_options(options, label_studio));
  cvat::add_routes(router, inference, cvat);
  label_studio::add_routes(router, inference, label_studio);

  http::Server server(options.server, std::move(router));
  spdlog::info("Listening on {}", server.url());
  const std::string page = server.url().append(annotator::page_path);
  spdlog::info("The annotator is at {}", page);
  if (!options.opened.empty() && !options.no_browser) open_in_browser(page);
  inference.start();
  server.run([&] {
    spdlog::info("Stopping once the requests in progress are answered");
    inference.stop();
  });
  // All that can be left is a download: of weights, which resumes, or of an image to warm up.
  std::quick_exit(EXIT_SUCCESS);
}

void add_server_options(CLI::App& command, const std::shared_ptr<ServeOptions>& options) {
  command.add_option("--host", options->server.host, "The address to listen on");
  command.add_option("--port", options->server.port, "0 takes a free one")
      ->check(CLI::Range(0, 65535));
  command
      .add_option("--page-host", options->page_hosts,
                  "A name by which browsers reach this machine; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME")
      ->default_str("");
  command.add_option("--cache-mib", options->cache_mib, "Memory for images already clicked on")
      ->check(CLI::Range(0, 1 << 20));
  command.add_option("--finder", options->finder, "A file from `train finder`, to label with")
      ->check(CLI::ExistingFile);
  command.add_option("--cvat-reply", options->cvat_reply, "auto goes by CVAT's version")
      ->check(CLI::IsMember(reply_forms));
  command.add_option("--nuclio-url", options->nuclio_url,
                     "A nuclio dashboard whose functions CVAT should still see");
  add_label_studio_url(command, options->label_studio_url);
  add_reach_options(command, options->label_studio_public_url, options->allowed_hosts);
  command
      .add_option("--video-seconds", options->video_seconds,
                  "How long to track a Label Studio video box for")
      ->check(CLI::Range(0.1, 86400.0));
  command
      .add_option("--batch-seconds", options->batch_seconds,
                  "How long to predict a batch of Label Studio's tasks for")
      ->check(CLI::Range(0.1, 86400.0));
  command
      .add_option("--refiner-steps", options->refiner_steps,
                  "How long Start Training adapts a project's refiner for; 0 is not at all")
      ->check(CLI::Range(0, 1'000'000));
  command.add_option("--state", options->state_root,
                     "Where what is learned from Label Studio's projects is kept");
  add_model_options(command, options->model);
  command.callback([options] { serve(*options); });
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto options = std::make_shared<ServeOptions>();
  add_server_options(
      *app.add_subcommand("serve", "Answer CVAT, Label Studio and the annotator page, on one port"),
      options);

  CLI::App& annotate =
      *app.add_subcommand("annotate", "The same, with the page opened on your files");
  annotate.add_option("path", options->opened, "A folder of photos and videos, or one of either")
      ->required()
      ->check(CLI::ExistingPath);
  annotate.add_flag("--no-browser", options->no_browser, "Only print the page's address");
  add_server_options(annotate, options);
}

}  // namespace herdmask::cli
