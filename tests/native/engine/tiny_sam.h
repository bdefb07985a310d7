#pragma once

#include <memory>

#include "engine/model.h"
#include "nets/weights.h"

namespace herdmask {

/// Every tensor that SAM 2.1 has, seeded at random, with an encoder of five narrow blocks.
TensorFile tiny_sam_weights();

inline constexpr std::string_view tiny_sam_config = R"({"vision_config": {"backbone_config": {
    "blocks_per_stage": [1, 1, 2, 1], "num_attention_heads_per_stage": [1, 1, 2, 2],
    "window_size_per_stage": [8, 4, 14, 7], "global_attention_blocks": []}}})";

/// Loads weight-file bytes with that configuration.
std::shared_ptr<const Model> load_tiny_sam(const std::string& bytes);

}  // namespace herdmask
