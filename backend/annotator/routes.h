#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "annotator/guard.h"
#include "annotator/monitor.h"
#include "http/router.h"
#include "inference/inference.h"

namespace herdmask::annotator {

inline constexpr std::string_view page_path = "/annotator/";

struct Options {
  /// A folder, a photo or a video.
  std::filesystem::path opened;
  /// Whether `opened` is herdmask's own folder, for copies of what is dropped on the page.
  bool takes_drops = false;
  Guard guard;
  /// For the status view, so without anything secret.
  std::string label_studio_url;
  bool has_label_studio_token = false;
};

/// Adds the page, and has the monitor watch all other routes. Throws InputError if there is
/// nothing to open.
void add_routes(http::Router& router, Inference& inference, Monitor& monitor, Options options);

/// Sends a browser on to the page.
std::optional<http::Response> redirect_browser(const http::Request& request);

}  // namespace herdmask::annotator
