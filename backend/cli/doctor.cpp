#include <opencv2/imgproc.hpp>
#include <unistd.h>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "cli/server_jobs.h"
#include "common/timed.h"
#include "cvat/checkup.h"
#include "engine/segmenter.h"
#include "http/client.h"
#include "http/json_view.h"
#include "http/server.h"
#include "jobs/load_model.h"
#include "label_studio/api.h"
#include "label_studio/checkup.h"
#include "measure/iou.h"

namespace herdmask::cli {
namespace {

using http::Checkup;
using Verdict = Checkup::Verdict;

struct DoctorOptions {
  ModelOptions model;
  http::ServerOptions server;
  std::string cvat_url;
  std::string label_studio_url;
  std::optional<int> project;
};

void check_processor(const Checkup& checkup) {
  const double gibibytes = 1.0 * sysconf(_SC_PHYS_PAGES) * getpagesize() / (1 << 30);
  const std::string machine =
      fmt::format("{} usable, {:.0f} GiB of memory", cv::getNumberOfCPUs(), gibibytes);
  if (cv::checkHardwareSupport(CV_CPU_AVX2))
    return checkup.report(Verdict::ok, "Processors", machine + ", with AVX2");
  checkup.report(Verdict::note, "Processors",
                 machine +
                     ", without AVX2, so all is several times slower. In a virtual "
                     "machine, choose the host's processor type");
}

/// Runs every network of a click on a drawn animal.
std::string try_a_click(const std::shared_ptr<const Model>& model) {
  const cv::Point centre(800, 500);
  cv::Mat1b oval = cv::Mat1b::zeros(1080, 1920);
  cv::ellipse(oval, centre, {300, 160}, 20, 0, 360, 255, cv::FILLED);
  Image image(oval.size(), {70, 120, 60});
  image.setTo(cv::Scalar(235, 190, 180), oval);

  Segmenter segmenter(model);
  Milliseconds taken{};
  const Segmentation found =
      timed(taken, [&] { return segmenter.segment(*segmenter.embed(image), {{{centre}}}); });
  const double fit = iou(found.mask, Mask(oval.size(), oval));
  if (fit < 0.9) throw Error("A plain oval came out with an IoU of {:.2f}", fit);
  return fmt::format("a 1080p test picture was outlined in {:.0f} ms", taken.count());
}

void check_model(const Checkup& checkup, const ModelOptions& options) {
  std::shared_ptr<const Model> model;
  const bool loaded = checkup.run("Weights", [&] {
    model = herdmask::load_model(options, progress_bar());
    return model->description();
  });
  if (!loaded || model->xception_fcn() != nullptr) return;
  checkup.run(
      "A click", [&] { return try_a_click(model); },
      "Try the default --model and --refiner, and then --precision float32");
}

void check_server(const Checkup& checkup, const http::ServerOptions& server) {
  const bool bracketed = server.host.contains(':');
  const http::Url url(fmt::format("http://{}:{}/health",
                                  bracketed ? "[" + server.host + "]" : server.host, server.port));
  http::Response health;
  try {
    health = http::send({.url = url, .timeout = std::chrono::seconds(5)});
  } catch (const Error&) {
    return checkup.report(
        Verdict::note, "Server",
        fmt::format("None answers at {}. `herdmask serve` starts one", url.origin()));
  }
  checkup.run("Server", [&] {
    if (health.status != 200 || !health.body.contains(R"("model")"))
      throw Error("Another program has {}. Give herdmask another --port", url.origin());
    const std::string model = http::JsonView::of(health.body)["model"].string();
    if (model == "failed") throw Error("Its model did not load. Its log has the cause");
    return fmt::format("at {}, with its model {}", url.origin(), model);
  });
}

void examine(const DoctorOptions& options) {
  int faults = 0;
  const Checkup checkup{[&](Verdict verdict, const std::string& subject, const std::string& text) {
    faults += verdict == Verdict::fault ? 1 : 0;
    const char* word = verdict == Verdict::ok ? "ok" : verdict == Verdict::note ? "note" : "FAULT";
    fmt::print("{:6}{}: {}\n", word, subject, text);
    std::fflush(stdout);
  }};
  check_processor(checkup);
  check_model(checkup, options.model);
  check_server(checkup, options.server);
  if (options.cvat_url.empty()) {
    checkup.report(Verdict::note, "CVAT", "To check it, give --cvat-url");
  } else {
    cvat::check_up(checkup, http::Url(options.cvat_url));
  }
  if (options.label_studio_url.empty()) {
    checkup.report(Verdict::note, "Label Studio", "To check it, set LABEL_STUDIO_URL");
  } else {
    label_studio::check_up(checkup, http::Url(options.label_studio_url),
                           label_studio::token_from_environment(), options.project);
  }
  if (faults > 0) throw Error("{} of the checks failed", faults);
}

}  // namespace

void add_doctor(CLI::App& app) {
  const auto options = std::make_shared<DoctorOptions>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Check the machine, the weights and the tools' set-up");
  command.add_option("--host", options->server.host, "Where `herdmask serve` listens");
  command.add_option("--port", options->server.port, "Its port")->check(CLI::Range(1, 65535));
  command.add_option("--cvat-url", options->cvat_url,
                     "CVAT's address. The token is CVAT_ACCESS_TOKEN");
  add_label_studio_url(command, options->label_studio_url);
  command.add_option("--project", options->project,
                     "One Label Studio project, in place of all that have a backend");
  add_model_options(command, options->model);
  command.callback([options] { examine(*options); });
}

}  // namespace herdmask::cli
