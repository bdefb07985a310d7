#include "jobs/load_model.h"

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "jobs/download.h"

namespace herdmask {
namespace {

constexpr std::string_view pinned_downloads =
#include "downloads.json.inc"
    ;

std::string variable_or(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

std::filesystem::path home_folder() {
  const std::string cache = variable_or("XDG_CACHE_HOME", variable_or("HOME", ".") + "/.cache");
  return variable_or("HERDMASK_HOME", cache + "/herdmask");
}

std::shared_ptr<const Model> load_model(ModelOptions options, const Progress& progress) {
  const auto pinned = nlohmann::json::parse(pinned_downloads);
  if (const auto found = pinned.find(options.model); found != pinned.end()) {
    const auto repository = found->at("repository").get<std::string>();
    const auto folder = home_folder() / "models" / std::filesystem::path(repository).filename();
    std::string endpoint = variable_or("HF_ENDPOINT", "https://huggingface.co");
    if (endpoint.ends_with('/')) endpoint.pop_back();
    for (const auto& [name, sha256] : found->at("sha256").items()) {
      download(fmt::format("{}/{}/resolve/{}/{}", endpoint, repository,
                           found->at("revision").get<std::string>(), name),
               sha256, folder / name, progress);
    }
    options.model = folder.string();
  } else if (!std::filesystem::exists(options.model)) {
    throw InputError(
        "The model '{}' is neither tiny, small, base-plus or large, nor a file or folder",
        options.model);
  }
  return Model::load(options);
}

}  // namespace herdmask
