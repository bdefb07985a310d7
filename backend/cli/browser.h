#pragma once

#include <string>

namespace herdmask::cli {

/// Opens the address in the desktop's browser. Without a desktop it does nothing.
void open_in_browser(std::string address);

}  // namespace herdmask::cli
