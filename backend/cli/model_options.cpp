#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "jobs/load_model.h"

namespace herdmask::cli {

void add_model_options(CLI::App& command, ModelOptions& options) {
  const std::string group = "MODEL";
  command
      .add_option("--model", options.model,
                  "tiny, small, base-plus, large, or a local folder or file")
      ->group(group);
  command.add_option("--device", options.device, "cpu or cuda")->group(group);
  command.add_option("--precision", options.precision, "auto, int8, bfloat16 or float32")
      ->group(group);
  command.add_option("--threads", options.threads, "0 takes every processor")->group(group);
}

std::shared_ptr<const Model> load_model(const ModelOptions& options) {
  auto model = herdmask::load_model(options, progress_bar());
  spdlog::info("Model: {}", model->description());
  return model;
}

}  // namespace herdmask::cli
