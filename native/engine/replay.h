#pragma once

#include "engine/embedding.h"
#include "engine/model.h"
#include "engine/segmenter.h"
#include "engine/shared_cache.h"

namespace herdmask {

/// Answers a prompt with SAM and the model's refiner by going through it a click at a time, as it
/// was made. Each prefix is cached, so a further click usually costs one turn.
Segmentation replay(const Model& model, SharedCache& cache, const Embedding& embedding,
                    const Prompt& prompt);

}  // namespace herdmask
