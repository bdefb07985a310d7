#include "engine/model.h"

#include <filesystem>

#include <opencv2/core/utility.hpp>

#include "common/content_key.h"
#include "common/error.h"
#include "common/files.h"
#include "engine/networks.h"

namespace herdmask {

Model::Model() = default;
Model::~Model() = default;

std::shared_ptr<const Model> Model::load(const ModelOptions& options) {
  const Runtime runtime = Runtime::choose(options.device, options.precision, options.threads);
  runtime.enter();
  cv::setNumThreads(runtime.threads);

  std::filesystem::path file = options.model;
  if (std::filesystem::is_directory(file)) file /= "model.safetensors";
  ContentKey key;
  const Weights weights(
      [&] {
        const MappedFile mapped(file);
        key = ContentKey::of(mapped.bytes());
        return TensorFile::parse(mapped.bytes(), file.string());
      }(),
      file.string());
  const auto config_file = file.parent_path() / "config.json";
  const auto config = sam2::Config::parse(read_file(config_file), config_file.string());

  std::shared_ptr<Model> model(new Model);
  try {
    model->networks_ = std::make_unique<Networks>(runtime, weights, config);
  } catch (const c10::Error& error) {
    throw InputError("{} does not hold SAM 2.1's layers: {}", file.string(),
                     error.what_without_backtrace());
  }
  model->version_ = fmt::format("{}-{}", key.hex().substr(0, 8), name_of(runtime.precision));
  model->description_ =
      fmt::format("{}, {}", file.parent_path().filename().string(), runtime.describe());
  return model;
}

}  // namespace herdmask
