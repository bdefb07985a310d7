#include "formats/json.h"

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/limits.h"
#include "formats/text.h"

namespace herdmask {
namespace {

/// Where the string that opens at `quote` closes.
std::size_t string_end(std::string_view text, std::size_t quote) {
  while ((quote = text.find('"', quote + 1)) != std::string_view::npos) {
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote;
  }
  return text.size();
}

// A pass of its own, because the parser takes quadratic time once it is given a callback.
void check_depth(std::string_view text) {
  std::int64_t depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') {
      i = string_end(text, i);
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > limits::json_depth) {
      throw LimitError("The JSON is nested past the limit of {} levels", limits::json_depth);
    }
  }
}

InputError wrong_type(std::string_view what, std::string_view wanted, const Json& value) {
  return InputError("\"{}\" should be {}, but is of type {}", what, wanted, value.type_name());
}

}  // namespace

Json parse_json(std::string_view text) {
  text = as_utf8(text);
  check_depth(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // Drops the library's code in front and, behind, its quotation of what may be megabytes.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    throw InputError("Malformed JSON: {:.200}", cause.substr(0, cause.find("; last read")));
  }
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) { return to_text(text); }

const Json* find_member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& member(const Json& object, std::string_view key) {
  if (const Json* found = find_member(object, key)) return *found;
  throw InputError("\"{}\" is missing", key);
}

double as_number(const Json& value, std::string_view what) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return parse_number(value.get_ref<const std::string&>(), what);
  throw wrong_type(what, "a number", value);
}

std::int64_t as_integer(const Json& value, std::string_view what) {
  return whole_number(as_number(value, what), what);
}

std::string as_text(const Json& value, std::string_view what) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number()) return value.dump();
  throw wrong_type(what, "text", value);
}

std::vector<double> as_numbers(const Json& value, std::string_view what) {
  std::vector<double> numbers;
  for (const Json& item : as_list(value, what)) {
    if (!item.is_array()) {
      numbers.push_back(as_number(item, what));
      continue;
    }
    for (const Json& inner : item) numbers.push_back(as_number(inner, what));
  }
  return numbers;
}

const Json& as_list(const Json& value, std::string_view what) {
  if (!value.is_array()) throw wrong_type(what, "a list", value);
  return value;
}

double number_at(const Json& object, std::string_view key) {
  return as_number(member(object, key), key);
}

std::int64_t integer_at(const Json& object, std::string_view key) {
  return as_integer(member(object, key), key);
}

std::string text_at(const Json& object, std::string_view key) {
  const Json* found = find_member(object, key);
  return found != nullptr ? as_text(*found, key) : "";
}

const Json& list_at(const Json& object, std::string_view key) {
  static const Json none = Json::array();
  const Json* found = find_member(object, key);
  return found != nullptr ? as_list(*found, key) : none;
}

std::vector<double> numbers_at(const Json& object, std::string_view key) {
  return as_numbers(list_at(object, key), key);
}

bool flag_at(const Json& object, std::string_view key, bool if_missing) {
  const Json* found = find_member(object, key);
  if (found == nullptr) return if_missing;
  return found->is_boolean() ? found->get<bool>() : parse_flag(as_text(*found, key), key);
}

}  // namespace herdmask
