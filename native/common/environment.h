#pragma once

#include <initializer_list>
#include <string>

namespace herdmask {

/// The first of these variables that holds anything, without the blanks and line ends that a
/// pasted token picks up. Secrets come this way because others can read a program's arguments.
std::string from_environment(std::initializer_list<const char*> names, std::string otherwise = {});

}  // namespace herdmask
