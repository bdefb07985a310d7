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
  command.add_option("--refiner", options.refiner, "default, none, or a file from `train refiner`")
      ->group(group);
  command.add_option("--device", options.device, "Where the networks run")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->group(group);
  command.add_option("--precision", options.precision, "auto takes the fastest")
      ->check(CLI::IsMember({"auto", "int8", "bfloat16", "float32"}))
      ->group(group);
  command.add_option("--threads", options.threads, "0 takes every processor")
      ->check(CLI::Range(0, 1024))
      ->group(group);
}

std::shared_ptr<const Model> load_model(const ModelOptions& options) {
  auto model = herdmask::load_model(options, progress_bar());
  spdlog::info("Model: {}", model->description());
  return model;
}

}  // namespace herdmask::cli
