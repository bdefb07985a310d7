#include "formats/yolo_classes.h"

#include <nlohmann/json.hpp>

#include "common/error_context.h"
#include "common/files.h"
#include "formats/json.h"
#include "formats/names.h"
#include "formats/text.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t npos = std::string_view::npos;

/// Takes one YAML scalar off the front: in quotes, or up to one of `ends` or a comment.
std::string take_scalar(std::string_view& text, std::string_view ends) {
  text = trimmed(text);
  const char quote = text.empty() ? ' ' : text[0];
  if (quote != '"' && quote != '\'') {
    const std::string_view line = text.substr(0, text.find_first_of(ends));
    text.remove_prefix(line.size());
    return std::string(trimmed(line.substr(0, line.find(" #"))));
  }
  std::string single;
  std::size_t at = 1;
  for (; at < text.size(); ++at) {
    const bool escaped = quote == '"' ? text[at] == '\\' : text.substr(at, 2) == "''";
    if (!escaped && text[at] == quote) break;
    single += text[at];
    at += escaped ? 1 : 0;
  }
  if (at >= text.size()) throw InputError("A name's quotes are not closed");
  const std::string_view quoted = text.substr(0, at + 1);
  text.remove_prefix(quoted.size());
  return quote == '"' ? as_text(parse_json(quoted), "names") : single;
}

/// Takes `name` or `index: name` off the front.
void take_entry(std::string_view& text, bool numbered, std::string_view ends,
                YoloClasses& classes) {
  std::int64_t index = std::ssize(classes);
  if (numbered) {
    index = whole_number(parse_number(take_scalar(text, ":"), "a class's number"), "class");
    text = trimmed(text).substr(trimmed(text).starts_with(':') ? 1 : 0);
  }
  classes[index] = take_scalar(text, ends);
}

/// Only `names` is needed of the YAML: a list or a map, on one line in brackets or line by line.
YoloClasses names_in_yaml(std::string_view yaml) {
  const std::size_t key = yaml.starts_with("names:") ? 0 : yaml.find("\nnames:");
  if (key == npos) return {};
  const std::string_view rest = yaml.substr(yaml.find(':', key) + 1);
  YoloClasses classes;
  if (std::string_view text = trimmed(rest); text.starts_with('[') || text.starts_with('{')) {
    const bool numbered = text[0] == '{';
    do {
      text = trimmed(text.substr(1));
      if (text.find_first_of("]}") == 0) break;
      take_entry(text, numbered, ",]}", classes);
    } while ((text = trimmed(text)).starts_with(','));
    return classes;
  }
  for (std::string_view line : split(rest, "\r\n")) {
    if (line.starts_with('#')) continue;
    const bool listed = line.starts_with("- ");
    if (!listed && line.find_first_of("0123456789'\"") != 0) break;
    line.remove_prefix(listed ? 2 : 0);
    take_entry(line, !listed, "", classes);
  }
  return classes;
}

}  // namespace

YoloClasses yolo_classes_in(const fs::path& file) {
  const std::string extension = extension_of(file);
  const bool is_yaml = extension == ".yaml" || extension == ".yml";
  if (!is_yaml && extension != ".names" && lower_case(file.filename().native()) != "classes.txt") {
    return {};
  }
  const std::string bytes = read_file(file);
  if (is_yaml) return names_in_yaml(as_utf8(bytes));
  YoloClasses classes;
  for (const std::string_view name : split(as_utf8(bytes), "\r\n")) {
    classes.emplace(classes.size(), name);
  }
  return classes;
}

YoloClasses read_yolo_classes(const fs::path& folder) {
  fs::path place = fs::absolute(folder / ".").lexically_normal().parent_path();
  for (int level = 0; level < 3; ++level, place = place.parent_path()) {
    for (const fs::path& file : list_files(place, false)) {
      YoloClasses classes =
          with_context(file.filename().string(), [&] { return yolo_classes_in(file); });
      if (!classes.empty()) return classes;
    }
  }
  return {};
}

}  // namespace herdmask
