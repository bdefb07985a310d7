#pragma once

#include <string_view>

#include "common/error.h"

namespace herdmask {

/// Runs `work`, and puts `where` (a path, a line, an image) in front of any InputError's message.
decltype(auto) with_context(std::string_view where, const auto& work) {
  try {
    return work();
  } catch (const LimitError& error) {
    throw LimitError("{}: {}", where, error.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", where, error.what());
  }
}

}  // namespace herdmask
