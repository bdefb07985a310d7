#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace herdmask::sam2 {

/// The pixels along each side of a token, and of the tiles that an input is made of.
inline constexpr int token_pixels = 16;
inline constexpr int tile_pixels = 32;
/// The logits along each side of a token.
inline constexpr int token_logits = 4;

/// What tells SAM 2.1's sizes apart, beyond the shapes of their weights.
struct Config {
  std::array<int, 4> blocks_per_stage{};
  std::array<int, 4> heads_per_stage{};
  std::array<int, 4> window_per_stage{};
  std::vector<int> global_blocks;

  /// Reads transformers' config.json. Throws InputError, naming `source`, if it is not SAM 2.1's.
  static Config parse(std::string_view json_text, std::string_view source);
};

}  // namespace herdmask::sam2
