#pragma once

#include <string_view>

namespace herdmask::tuned {

/// What the processor can do fast, within the cap that ONEDNN_MAX_CPU_ISA sets.
struct Processor {
  std::string_view instructions = "general instructions";
  bool int8 = false;
  /// Without VNNI, byte products saturate unless activations keep to seven bits.
  bool vnni = false;
  bool bfloat16 = false;
  /// Whether oneDNN can keep int8 weights packed: see byte_weights.h.
  bool packs_int8 = true;
};

/// The first call also holds Highway to the same cap.
const Processor& processor();

}  // namespace herdmask::tuned
