#include "common/environment.h"

#include <cstdlib>

#include <boost/algorithm/string/trim.hpp>

namespace herdmask {

std::string from_environment(std::initializer_list<const char*> names, std::string otherwise) {
  for (const char* name : names) {
    const char* raw = std::getenv(name);
    std::string value = boost::trim_copy(std::string(raw != nullptr ? raw : ""));
    if (!value.empty()) return value;
  }
  return otherwise;
}

}  // namespace herdmask
