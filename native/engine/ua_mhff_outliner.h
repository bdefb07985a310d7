#pragma once

#include "engine/embedding.h"
#include "engine/segmenter.h"

namespace herdmask {

struct LoadedUaMhff;

/// Answers a prompt with the paper's network, which knows only clicks: a box or a mask is turned
/// into some. An animal that comes out small is looked at again, close up.
Segmentation outline_with(const LoadedUaMhff& ua_mhff, const Embedding& embedding,
                          const Prompt& prompt);

}  // namespace herdmask
