#include "nets/fcn/network.h"

#include <fmt/format.h>

namespace herdmask::fcn {

Config Config::of(const NetworkFile& file) {
  return {file.number("backbone_width", 0, 2),
          static_cast<std::int64_t>(file.number("classes", 1, 1e4))};
}

void Config::store(NetworkFile& file) const {
  file.settings["backbone_width"] = fmt::to_string(backbone_width);
  file.settings["classes"] = fmt::to_string(classes);
}

std::vector<Level> Config::levels() const {
  if (backbone_width == 0) return {{64, 8}, {256, 16}};
  std::vector<Level> all;
  for (const std::int64_t channels : xception::XceptionFcn::channels(backbone_width))
    all.push_back({channels, xception::XceptionFcn::strides[all.size()]});
  return all;
}

Network::Network(Parameters& parameters, const Config& config)
    : head_(Scope{parameters} / "head", config.levels(), config.classes) {
  if (config.backbone_width > 0)
    backbone_.emplace(Scope{parameters} / "backbone", config.backbone_width);
}

std::vector<Tensor> Network::levels(std::span<const Tensor> inputs) const {
  return backbone_ ? (*backbone_)(inputs[0]) : std::vector(inputs.begin(), inputs.end());
}

NetworkFile with_classes(NetworkFile file, std::int64_t classes) {
  Config config = Config::of(file);
  config.classes = classes;
  config.store(file);
  Parameters fresh({}, 0);
  Head::classifier(Scope{fresh} / "head", config.levels(), classes);
  for (const auto& [name, tensor] : fresh.tensors()) file.tensors[name] = tensor.detach();
  return file;
}

}  // namespace herdmask::fcn
