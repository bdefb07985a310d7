#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>

#include "formats/text.h"

namespace herdmask::http {

/// The first of these variables that holds anything, without the blanks and line ends that a
/// pasted token picks up. Secrets come this way because others can read a program's arguments.
inline std::string from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value && !trimmed(value).empty()) return std::string(trimmed(value));
  }
  return {};
}

}  // namespace herdmask::http
