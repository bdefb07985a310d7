#include "engine/saved_version.h"

#include "engine/small_networks.h"

namespace herdmask {

std::string version_in_saved_work(const Model& model) {
  // Stored keys hold this name for the built-in refiner, whatever its weights.
  constexpr std::string_view built_in = "+0a1076";
  const std::string& version = model.version();
  if (model.refiner() == nullptr || model.refiner()->file.origin != "default") return version;
  return version.substr(0, version.find('+')).append(built_in);
}

}  // namespace herdmask
