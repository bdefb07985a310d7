#include "label_studio/project_name.h"

#include <charconv>
#include <cstring>
#include <ctime>

#include <fmt/format.h>

namespace herdmask::label_studio {

std::optional<ProjectName> ProjectName::parse(std::string_view text) {
  ProjectName name;
  const char* dot = std::from_chars(text.begin(), text.end(), name.id).ptr;
  if (name.id <= 0 || dot == text.end()) return {};
  std::from_chars(dot + 1, text.end(), name.created);
  return name.text() == text ? std::optional(name) : std::nullopt;
}

std::optional<ProjectName> ProjectName::of(int id, const std::string& created_at) {
  std::tm time{};
  const char* rest = strptime(created_at.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (!rest || !strptime(rest + std::strspn(rest, ".0123456789"), "%z", &time)) return {};
  const auto offset = time.tm_gmtoff;
  return ProjectName{id, timegm(&time) - offset};
}

std::string ProjectName::text() const { return fmt::format("{}.{}", id, created); }

}  // namespace herdmask::label_studio
