#include "engine/model.h"

#include <filesystem>

#include "common/content_key.h"
#include "common/error.h"
#include "common/files.h"
#include "engine/networks.h"
#include "engine/small_networks.h"
#include "nets/fcn/network.h"

namespace herdmask {
namespace {

/// Tells encoders apart by their first layer, whether it is stored in 16 bits or in 32.
std::string name_of_encoder(const Weights& weights) {
  const Tensor layer =
      weights["vision_encoder.backbone.patch_embed.projection.weight"].to(at::kHalf).contiguous();
  return ContentKey::of({static_cast<const char*>(layer.data_ptr()), layer.nbytes()}).hex();
}

std::shared_ptr<const LoadedUaMhff> load_ua_mhff(const Runtime& runtime, const NetworkFile& file) {
  const ua_mhff::NetworkConfig config = ua_mhff::network_config_of(file);
  Parameters parameters(runtime, Use::infer, file.tensors, file.origin);
  return std::make_shared<LoadedUaMhff>(runtime, config, ua_mhff::Network({parameters}, config));
}

}  // namespace

std::shared_ptr<const Model> Model::load(const ModelOptions& options) {
  const Runtime runtime = Runtime::choose(options.device, options.precision, options.threads);
  runtime.enter();

  std::filesystem::path file = options.model;
  if (std::filesystem::is_directory(file)) file /= "model.safetensors";
  std::shared_ptr<Model> model(new Model);
  TensorFile stored = [&] {
    const MappedFile mapped(file);
    model->version_ = fmt::format("{}-{}", ContentKey::of(mapped.bytes()).hex().substr(0, 8),
                                  name_of(runtime.precision));
    return TensorFile::parse(mapped.bytes(), file.string());
  }();
  if (NetworkFile::is_ours(stored) && stored.metadata["herdmask"] == fcn::xception_file.name) {
    model->xception_fcn_ = std::make_shared<LoadedXceptionFcn>(
        runtime, NetworkFile::of(std::move(stored), file.string(), fcn::xception_file));
    model->description_ = fmt::format("Xception-FCN from {}, {}", file.filename().string(),
                                      runtime.careful().describe());
    return model;
  }
  if (NetworkFile::is_ours(stored)) {
    model->ua_mhff_ = load_ua_mhff(
        runtime, NetworkFile::of(std::move(stored), file.string(), ua_mhff::network_file));
    model->description_ =
        fmt::format("UA-MHFF from {}, {}", file.filename().string(), runtime.careful().describe());
    return model;
  }

  const Weights weights(std::move(stored), file.string());
  const auto config_file = file.parent_path() / "config.json";
  const auto config = sam2::Config::parse(read_file(config_file), config_file.string());
  try {
    model->networks_ = std::make_shared<Networks>(runtime, weights, config);
  } catch (const c10::Error& error) {
    throw InputError("{} does not hold SAM 2.1's layers: {}", file.string(),
                     error.what_without_backtrace());
  }
  model->encoder_name_ = name_of_encoder(weights);
  model->description_ =
      fmt::format("{}, {}", file.parent_path().filename().string(), runtime.describe());

  if (options.refiner == "none") return model;
  if (options.refiner == "default") return model->with_refiner(shipped_refiner(), "default");
  return model->with_refiner(read_file(options.refiner), options.refiner);
}

std::shared_ptr<const Model> Model::with_refiner(std::string_view bytes,
                                                 const std::string& origin) const {
  const NetworkFile file = NetworkFile::parse(bytes, origin, ua_mhff::refiner_file);
  const auto config = ua_mhff::RefinerConfig::of(file);
  Parameters parameters(networks().runtime, Use::infer, file.tensors, origin);
  auto model = std::make_shared<Model>(*this);
  model->refiner_ = std::make_shared<LoadedRefiner>(file, ua_mhff::Refiner({parameters}, config),
                                                    config.encoder != encoder_name_);
  model->version_ = fmt::format("{}+{}", version_.substr(0, version_.find('+')),
                                ContentKey::of(bytes).hex().substr(0, 6));
  model->description_ = fmt::format("{}; refiner: {}",
                                    description_.substr(0, description_.find("; refiner")), origin);
  return model;
}

const Networks& Model::networks() const {
  if (networks_) return *networks_;
  throw InputError("{}. For this, use a SAM model such as 'tiny'",
                   ua_mhff_ ? "A UA-MHFF model only answers clicks"
                            : "An Xception-FCN model only tracks from masks");
}

}  // namespace herdmask
