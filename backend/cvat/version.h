#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

namespace herdmask::cvat {

/// Major and minor.
using Version = std::pair<int, int>;

/// From text that starts like "2.14".
inline std::optional<Version> parse_version(std::string_view text) {
  Version version;
  const char* dot = std::from_chars(text.begin(), text.end(), version.first).ptr;
  if (dot == text.end() || *dot != '.') return std::nullopt;
  const bool read = std::from_chars(dot + 1, text.end(), version.second).ec == std::errc();
  return read ? std::optional(version) : std::nullopt;
}

}  // namespace herdmask::cvat
