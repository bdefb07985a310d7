#pragma once

#include <memory>
#include <vector>

#include "engine/turns.h"
#include "learn/augment.h"

namespace herdmask {

/// A turn in which the decoder has had its say, from which the refiner can practise alone.
struct Opening {
  Mask truth;
  Plan plan;
  std::vector<Click> clicks;
  std::shared_ptr<const Proposal> previous;  ///< What the newest click was put on, if anything.
};

/// A scene that has been through the encoder and the decoder. Its tensors are on the processor.
struct PractisedScene {
  Image image;
  Mask ignored;
  Encoding encoding;
  std::vector<Opening> openings;
};

/// Clicks on some of the scene's animals for as long as the decoder would be consulted. With
/// `hurried`, some outlines are redrawn, as people's do not follow the picture exactly either.
PractisedScene practise_on(const Networks& networks, const learn::Scene& scene, bool hurried,
                           learn::Random& random);

}  // namespace herdmask
