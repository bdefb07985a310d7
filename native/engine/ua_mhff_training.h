#pragma once

#include "engine/model.h"
#include "learn/course.h"
#include "nets/ua_mhff/config.h"

namespace herdmask {

/// Trains the paper's network from random weights, on the device that `machine` names. Each sample
/// starts from the paper's random clicks, and may go on to clicks on the network's own errors.
/// Throws as learn::train does.
learn::Trained train_ua_mhff(const ModelOptions& machine, const ua_mhff::NetworkConfig& config,
                             const learn::SceneMaker& maker, const learn::Course& course);

}  // namespace herdmask
