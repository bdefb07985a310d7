#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace herdmask {

using Json = nlohmann::json;

/// Throws InputError with the line, column and cause, and LimitError if it is nested too deep.
Json parse_json(std::string_view text);

// These throw an InputError that names the key, or `what` the value is, and says what was found.

const Json& member(const Json& object, std::string_view key);
/// Null if `object` is no object, lacks the key or holds null there.
const Json* find_member(const Json& object, std::string_view key);
/// A finite number, which may be written as a string.
double as_number(const Json& value, std::string_view what);
/// A whole number, which may be written as 3.0 or as a string.
std::int64_t as_integer(const Json& value, std::string_view what);
/// A string, or a number as it would be written.
std::string as_text(const Json& value, std::string_view what);
/// `value` itself, once it is known to be an array.
const Json& as_list(const Json& value, std::string_view what);

}  // namespace herdmask
