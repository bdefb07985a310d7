#include "label_studio/signature.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "common/content_key.h"

namespace herdmask::label_studio {
namespace {

constexpr std::array sides{"x", "y", "width", "height"};
constexpr double units_a_percent = 1e7;
/// The last four digits of each number are the signature.
constexpr std::int64_t digits = 10'000;

std::int64_t units(const Json& keyframe, const char* side) {
  return std::llround(std::clamp(number_at(keyframe, side), -1e6, 1e6) * units_a_percent);
}

std::uint64_t hash(const Json& keyframe) {
  const bool turned = find_member(keyframe, "rotation") && number_at(keyframe, "rotation") != 0;
  Json content = {integer_at(keyframe, "frame"), flag_at(keyframe, "enabled", true), turned};
  for (const char* side : sides) content.push_back(units(keyframe, side) / digits);
  return ContentKey::of(content.dump()).low;
}

std::array<std::int64_t, 4> signature(const Json& keyframe, std::int64_t stamp) {
  const auto check = static_cast<std::int64_t>(hash(keyframe) >> 1);
  return {check % digits, check / digits % digits, check / digits / digits % digits, stamp};
}

}  // namespace

int stamp_of(const Json& keyframe) { return static_cast<int>(hash(keyframe) % digits); }

void sign(Json& keyframe, int stamp) {
  // The box shrinks by a hair first, so that the signature cannot push it past 100 percent.
  for (const char* side : {"width", "height"}) {
    keyframe[side] = std::max(number_at(keyframe, side) - 2 * digits / units_a_percent, 0.0);
  }
  const auto parts = signature(keyframe, stamp);
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const std::int64_t kept = units(keyframe, sides[i]) / digits * digits;
    keyframe[sides[i]] = (kept + parts[i]) / units_a_percent;
  }
}

std::optional<int> signed_with(const Json& keyframe) {
  std::array<std::int64_t, 4> found{};
  std::ranges::transform(sides, found.begin(),
                         [&](const char* side) { return units(keyframe, side) % digits; });
  if (found != signature(keyframe, found.back())) return std::nullopt;
  return static_cast<int>(found.back());
}

}  // namespace herdmask::label_studio
