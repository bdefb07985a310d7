#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace herdmask {

/// Names bytes by a 128-bit hash, so that caches go by content and never by a file's name.
struct ContentKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static ContentKey of(std::string_view bytes);

  /// The key of this content followed by `bytes`.
  [[nodiscard]] ContentKey then(std::string_view bytes) const;
  [[nodiscard]] std::string hex() const;

  auto operator<=>(const ContentKey&) const = default;
};

}  // namespace herdmask
