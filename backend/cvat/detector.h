#pragma once

#include <string>

#include "http/json_view.h"
#include "http/message.h"
#include "inference/inference.h"

namespace herdmask::cvat {

/// The labels that herdmask-label declares. CVAT drops any result with another.
std::string detector_spec(Inference& inference);

/// Answers one call of the function herdmask-label.
http::Response detect(Inference& inference, const http::JsonView& call);

}  // namespace herdmask::cvat
