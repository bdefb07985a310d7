#pragma once

#include "engine/opinion.h"
#include "engine/sample.h"

namespace herdmask {

/// People often outline only some of the animals, and the others must not be learned as
/// background. Marks as ignored what resembles the outlined ones in `tokens`, a backbone's map at
/// stride 16. Less resemblance suffices where `earlier`, if it is not empty, sees an animal.
Truth ignoring_look_alikes(Truth truth, const Seen& seen, const Tensor& tokens,
                           const Opinion& earlier);

}  // namespace herdmask
