#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>

namespace herdmask::http {

/// The first of these variables that holds anything, without the blanks and line ends that a
/// pasted token picks up. Secrets come this way because others can read a program's arguments.
inline std::string from_environment(std::initializer_list<const char*> names) {
  constexpr std::string_view blanks = " \t\r\n";
  for (const char* name : names) {
    const char* set = std::getenv(name);
    std::string value = set ? set : "";
    value.erase(value.find_last_not_of(blanks) + 1);
    value.erase(0, value.find_first_not_of(blanks));
    if (!value.empty()) return value;
  }
  return {};
}

}  // namespace herdmask::http
