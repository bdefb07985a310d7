#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/segmenter.h"

namespace herdmask::cvat {

/// CVAT has changed what it expects of an interactor, and no form but the bulkiest suits all.
enum class ReplyForm {
  cropped,  ///< The bitmap of the animal's box, and a polygon. Up to 2.54.
  shapes,   ///< Run lengths. From 2.70.
  full,     ///< The bitmap of the whole image, and a polygon. Any version.
};

/// From the version that CVAT states in its User-Agent.
ReplyForm reply_form_for(std::string_view user_agent);

/// Only `shapes` can hold several animals; the other forms take the last, and need one.
std::string interactor_reply(std::span<const Segmentation> animals, ReplyForm form);

}  // namespace herdmask::cvat
