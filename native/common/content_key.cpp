#include "common/content_key.h"

#include <array>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace herdmask {

ContentKey ContentKey::of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

ContentKey ContentKey::then(std::string_view bytes) const {
  const std::array both{*this, of(bytes)};
  return of({reinterpret_cast<const char*>(both.data()), sizeof both});
}

std::string ContentKey::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace herdmask
