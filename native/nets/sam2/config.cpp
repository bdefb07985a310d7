#include "nets/sam2/config.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "common/error.h"

namespace herdmask::sam2 {

Config Config::parse(std::string_view json_text, std::string_view source) {
  Config config;
  try {
    const auto all = nlohmann::json::parse(json_text);
    const auto& backbone = all.at("vision_config").at("backbone_config");
    backbone.at("blocks_per_stage").get_to(config.blocks_per_stage);
    backbone.at("num_attention_heads_per_stage").get_to(config.heads_per_stage);
    backbone.at("window_size_per_stage").get_to(config.window_per_stage);
    backbone.at("global_attention_blocks").get_to(config.global_blocks);
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} does not describe a SAM 2.1 model: {}", source, error.what());
  }
  // The encoder counts on its first two stages attending within a tile, as in every published size.
  const auto& windows = config.window_per_stage;
  const int last_tile_block = config.blocks_per_stage[0] + config.blocks_per_stage[1];
  const bool positive =
      std::min({std::ranges::min(config.blocks_per_stage), std::ranges::min(config.heads_per_stage),
                std::ranges::min(windows)}) > 0;
  if (!positive || windows[0] != 8 || windows[1] != 4 || windows[2] % 2 != 0 ||
      std::ranges::any_of(config.global_blocks,
                          [&](int block) { return block <= last_tile_block; })) {
    throw InputError("{} has attention windows unlike those of any SAM 2.1 size", source);
  }
  return config;
}

}  // namespace herdmask::sam2
