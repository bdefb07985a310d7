#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace herdmask {

using Json = nlohmann::json;

/// Throws InputError with the line, column and cause, and LimitError if it is nested too deep.
Json parse_json(std::string_view text);

/// On one line. Bytes that are not UTF-8, as a file's name may have, are replaced.
std::string to_text(const Json& value);
/// Text in quotes, for writing JSON piece by piece.
std::string json_string(std::string_view text);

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
/// A list of numbers, or of lists of numbers, as one row.
std::vector<double> as_numbers(const Json& value, std::string_view what);
/// `value` itself, once it is known to be an array.
const Json& as_list(const Json& value, std::string_view what);
const Json& as_list(Json&& temporary, std::string_view what) = delete;

// The same for an object's member.
double number_at(const Json& object, std::string_view key);
std::int64_t integer_at(const Json& object, std::string_view key);
/// Empty if the member is missing.
std::string text_at(const Json& object, std::string_view key);
const Json& list_at(const Json& object, std::string_view key);
std::vector<double> numbers_at(const Json& object, std::string_view key);
/// True for true, 1 and their spellings as strings.
bool flag_at(const Json& object, std::string_view key, bool if_missing = false);

}  // namespace herdmask
