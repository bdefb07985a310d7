#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace herdmask {

/// Long work calls this between steps. `total` is 0 if unknown. To stop the work, throw Cancelled.
using Progress = std::function<void(std::string_view stage, std::int64_t done, std::int64_t total)>;

}  // namespace herdmask
