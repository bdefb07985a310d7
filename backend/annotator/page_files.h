#pragma once

#include <string_view>

namespace herdmask::annotator {

/// A file of page/, which is compiled in. Empty if there is none of that name.
std::string_view page_file(std::string_view name);

}  // namespace herdmask::annotator
