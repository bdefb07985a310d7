#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/segmenter.h"
#include "formats/json.h"
#include "http/json_view.h"
#include "label_studio/config.h"

namespace herdmask::label_studio {

/// Where in a task a region goes.
struct Placement {
  std::string id;
  std::string object;
  std::optional<int> page;
  /// The labels that it should take, in order of preference.
  std::vector<std::string> labels;
};

/// The entries of one region of the `output` control: two if its label comes from a separate
/// Labels control, and none if the mask is empty.
Json to_region(const Segmentation& animal, const Control& output, const Placement& placement,
               const Config& config, const http::JsonView& data);

}  // namespace herdmask::label_studio
