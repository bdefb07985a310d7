#include <algorithm>
#include <csignal>
#include <cstdlib>

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "common/error.h"

namespace herdmask::cli {
namespace {

constexpr int exit_bad_input = 2;
constexpr int exit_interrupted = 130;

/// Lets HERDMASK_SOME_NAME stand in for --some-name, in every command.
void read_options_from_environment(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    const bool built_in = option == command.get_help_ptr() || option == command.get_version_ptr();
    if (built_in || option->get_lnames().empty() || !option->get_envname().empty()) continue;
    std::string name = "HERDMASK_" + option->get_lnames().front();
    std::ranges::transform(name, name.begin(),
                           [](char c) { return c == '-' ? '_' : std::toupper(c); });
    option->envname(name);
  }
  for (CLI::App* inner : command.get_subcommands({})) read_options_from_environment(*inner);
}

int run(int count, char** arguments) {
  CLI::App app("Outlines and tracks livestock on an ordinary CPU.", "herdmask");
  app.set_version_flag("--version", HERDMASK_VERSION);
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  add_serve(app);
  add_segment(app);
  add_track(app);
  add_label(app);
  add_cvat(app);
  add_label_studio(app);
  add_convert(app);
  CLI::App& evaluate = *app.add_subcommand("evaluate", "Measure herdmask against true masks");
  evaluate.require_subcommand(1);
  add_evaluate_clicks(evaluate);
  add_evaluate_track(evaluate);
  add_evaluate_label(evaluate);
  add_train(app);
  add_doctor(app);
  read_options_from_environment(app);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(count == 1 ? CLI::CallForHelp() : error) == 0 ? EXIT_SUCCESS : exit_bad_input;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace herdmask::cli

int main(int count, char** arguments) {
  using namespace herdmask;
  try {
    spdlog::set_default_logger(spdlog::stderr_color_mt("herdmask"));
    spdlog::set_pattern("%T %^%l%$ %v");
    spdlog::cfg::load_env_levels("HERDMASK_LOG");
    return cli::run(count, arguments);
  } catch (const Cancelled& stop) {
    spdlog::warn("{}", stop.what());
    return cli::exit_interrupted;
  } catch (const InputError& error) {
    spdlog::error("{}", error.what());
    return cli::exit_bad_input;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return EXIT_FAILURE;
  }
}
