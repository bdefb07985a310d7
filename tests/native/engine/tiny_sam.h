#pragma once

#include <functional>
#include <memory>

#include "engine/model.h"
#include "nets/weights.h"

namespace herdmask {

/// Every tensor that SAM 2.1 has, seeded at random, with an encoder of five narrow blocks.
TensorFile tiny_sam_weights();

/// Loads weight-file bytes with the configuration that fits tiny_sam_weights().
std::shared_ptr<const Model> load_tiny_sam(const std::string& bytes);

}  // namespace herdmask
