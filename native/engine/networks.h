#pragma once

#include "nets/sam2/image_encoder.h"
#include "nets/sam2/mask_decoder.h"
#include "nets/sam2/memory_attention.h"
#include "nets/sam2/memory_encoder.h"

namespace herdmask {

struct Networks {
  Networks(const Runtime& runtime, const Weights& weights, const sam2::Config& config)
      : runtime(runtime),
        encoder(runtime, weights, config),
        decoder(runtime, weights),
        memory_encoder(runtime, weights),
        memory_attention(runtime, weights) {}

  Runtime runtime;
  sam2::ImageEncoder encoder;
  sam2::MaskDecoder decoder;
  sam2::MemoryEncoder memory_encoder;
  sam2::MemoryAttention memory_attention;
};

}  // namespace herdmask
