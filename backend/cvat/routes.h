#pragma once

#include <optional>

#include "cvat/interactor_reply.h"
#include "http/router.h"
#include "http/url.h"
#include "inference/inference.h"

namespace herdmask::cvat {

struct Options {
  /// Chosen by CVAT's version unless given.
  std::optional<ReplyForm> reply_form;
  /// A real nuclio dashboard, whose functions are offered beside ours.
  std::optional<http::Url> nuclio;
};

/// Adds the routes of a nuclio dashboard, which is where CVAT looks for models.
void add_routes(http::Router& router, Inference& inference, const Options& options);

}  // namespace herdmask::cvat
