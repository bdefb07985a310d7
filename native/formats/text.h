#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/natural_order.h"

namespace herdmask {

/// The text without its byte-order mark. Throws InputError, with the line, unless it is UTF-8.
std::string_view as_utf8(std::string_view bytes);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// The parts between any of the `separators`, trimmed. Empty ones are left out.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Safe as XML text or as an attribute's value. Characters that XML forbids become spaces.
std::string xml_escaped(std::string_view text);

/// A finite number. Throws an InputError that says `what` it was meant to be.
double parse_number(std::string_view text, std::string_view what);
std::vector<double> parse_numbers(std::string_view text, std::string_view separators,
                                  std::string_view what);
/// True or false, in either case, or a number.
bool parse_flag(std::string_view text, std::string_view what);
/// Throws InputError unless `number` is whole and held exactly.
std::int64_t whole_number(double number, std::string_view what);

/// Takes either alphabet. Throws an InputError that says `what` was not base64.
std::string from_base64(std::string_view text, std::string_view what);

}  // namespace herdmask
