#pragma once

#include "nets/fcn/head.h"
#include "nets/fcn/targets.h"

namespace herdmask::learn {

/// One loss for a whole batch: foreground, cores, reaches and classes.
Tensor fcn_loss(const fcn::Maps& maps, const fcn::Targets& targets);

}  // namespace herdmask::learn
