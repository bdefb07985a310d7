#pragma once

#include <optional>

#include "formats/json.h"

// Label Studio keeps no note of who made a keyframe, and sends ours back among the person's. So
// ours are signed in the digits of their box below a thousandth of a percent. Any edit breaks the
// signature and makes the keyframe the person's, and nothing has to be stored.

namespace herdmask::label_studio {

/// Stands for a person's keyframe in the signatures of those tracked from it.
int stamp_of(const Json& keyframe);

void sign(Json& keyframe, int stamp);

/// The stamp that it was signed with, or nothing if it is a person's.
std::optional<int> signed_with(const Json& keyframe);

}  // namespace herdmask::label_studio
