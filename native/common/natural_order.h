#pragma once

#include <string_view>

namespace herdmask {

/// Orders names as people count: pen2 before pen10.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace herdmask
