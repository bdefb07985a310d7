#include "jobs/load_model.h"

#include <nlohmann/json.hpp>

#include "common/environment.h"
#include "common/error.h"
#include "jobs/download.h"

namespace herdmask {
namespace {

constexpr std::string_view pinned_downloads =
#include "downloads.json.inc"
    ;

}  // namespace

std::filesystem::path home_folder() {
  const std::string cache =
      from_environment({"XDG_CACHE_HOME"}, from_environment({"HOME"}, ".") + "/.cache");
  return from_environment({"HERDMASK_HOME"}, cache + "/herdmask");
}

std::shared_ptr<const Model> load_model(ModelOptions options, const Progress& progress) {
  const auto pinned = nlohmann::json::parse(pinned_downloads);
  if (const auto found = pinned.find(options.model); found != pinned.end()) {
    const auto repository = found->at("repository").get<std::string>();
    const auto folder = home_folder() / "models" / std::filesystem::path(repository).filename();
    std::string endpoint = from_environment({"HF_ENDPOINT"}, "https://huggingface.co");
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
