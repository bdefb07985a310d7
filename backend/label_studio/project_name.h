#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace herdmask::label_studio {

/// A number alone is not enough: another Label Studio, or the same one set up anew, repeats them.
struct ProjectName {
  int id = 0;
  std::int64_t created = 0;  ///< In Unix seconds.

  /// From "7.1767225600", as /setup and /predict have it.
  static std::optional<ProjectName> parse(std::string_view text);
  /// From the `id` and `created_at` of a project, as the API and events have them.
  static std::optional<ProjectName> of(int id, const std::string& created_at);

  [[nodiscard]] std::string text() const;

  auto operator<=>(const ProjectName&) const = default;
};

}  // namespace herdmask::label_studio
