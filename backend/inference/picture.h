#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/content_key.h"
#include "engine/segmenter.h"
#include "http/json_view.h"
#include "media/image.h"

namespace herdmask {

/// An image as it came in. Both tools send or name it again with every click, so it is known by a
/// hash of those bytes, and decoded only if its embedding is not cached.
struct Picture {
  ContentKey key;
  std::function<Image()> decode;
  /// If set, there is no need of `decode`.
  std::shared_ptr<const Embedding> embedding;
};

/// From a JSON string of base64, whose text must outlive the picture.
Picture picture_from_base64(const http::JsonView& text);

/// From `data:image/...;base64,...`.
Picture picture_from_data_address(std::shared_ptr<const std::string> address);

}  // namespace herdmask
