#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "http/router.h"
#include "inference/inference.h"
#include "label_studio/media.h"

namespace herdmask::label_studio {

struct Options {
  /// Where uploads are fetched from. An address in a request never takes its place.
  std::optional<http::Url> url;
  /// If empty, the token that each project sends when it connects is used.
  std::string token;
  Reach reach;
  /// If set, Label Studio must send it, by Basic authentication with any user name.
  std::string password;
  /// How long a video box is tracked for. Label Studio gives up on a reply after 90 s.
  double video_seconds = 75;
  /// The same for predicting many tasks at once.
  double batch_seconds = 75;
  /// Holds a folder for each project, with what was learned from it.
  std::filesystem::path state_root;
  /// How long Start Training adapts a project's refiner for. 0 is not at all.
  std::int64_t refiner_steps = 1500;
};

/// Adds the routes of a Label Studio ML backend, but for /health.
void add_routes(http::Router& router, Inference& inference, const Options& options);

}  // namespace herdmask::label_studio
