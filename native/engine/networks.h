#pragma once

#include <opencv2/core.hpp>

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

  /// Readies the calling thread and its helpers. Every way into the engine starts with this.
  void enter() const {
    runtime.enter();
    // On small pictures, OpenCV's Intel code takes longer to ask what processor this is than it
    // saves.
#pragma omp parallel
    cv::ipp::setUseIPP(false);
  }

  Runtime runtime;
  sam2::ImageEncoder encoder;
  sam2::MaskDecoder decoder;
  sam2::MemoryEncoder memory_encoder;
  sam2::MemoryAttention memory_attention;
};

}  // namespace herdmask
