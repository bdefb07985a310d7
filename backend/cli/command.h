#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <CLI/CLI.hpp>

#include "common/progress.h"
#include "engine/model.h"

namespace herdmask {
struct TrackSummary;
}

namespace herdmask::cli {

// Each adds one command, whose callback does the work and throws on failure.
void add_serve(CLI::App& app);
void add_train(CLI::App& app);
void add_segment(CLI::App& app);
void add_track(CLI::App& app);
void add_label(CLI::App& app);
void add_cvat(CLI::App& app);
void add_label_studio(CLI::App& app);
void add_convert(CLI::App& app);
void add_doctor(CLI::App& app);
void add_evaluate_clicks(CLI::App& evaluate);
void add_evaluate_track(CLI::App& evaluate);
void add_evaluate_label(CLI::App& evaluate);

/// What a set of data is called in a table.
std::string name_of_data(const std::filesystem::path& data);

/// Adds --format, for the file or folder that --out names.
void add_format_option(CLI::App& command, std::string& format);

/// Adds --model, --refiner, --device, --precision and --threads.
void add_model_options(CLI::App& command, ModelOptions& options);

/// Prints the frames of a track that are most worth a person's look, if there are any.
void print_frames_to_check(const TrackSummary& summary);

/// Loads the model, downloading it first if need be, and logs what was chosen.
std::shared_ptr<const Model> load_model(const ModelOptions& options);

}  // namespace herdmask::cli
