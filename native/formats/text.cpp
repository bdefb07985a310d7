#include "formats/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <simdutf.h>

#include "common/error.h"

namespace herdmask {

std::string_view as_utf8(std::string_view bytes) {
  if (const auto result = simdutf::validate_utf8_with_errors(bytes.data(), bytes.size());
      result.error != simdutf::SUCCESS) {
    throw InputError("Line {} is not UTF-8 text: save the file as UTF-8",
                     1 + std::ranges::count(bytes.substr(0, result.count), '\n'));
  }
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    if (const auto part = trimmed(text.substr(at, end - at)); !part.empty()) parts.push_back(part);
    at = end + 1;
  }
  return parts;
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("<>&\"'\t\r\n").contains(letter)) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

double parse_number(std::string_view text, std::string_view what) {
  std::string_view digits = trimmed(text);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  double number = 0;
  const char* last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, number);
  if (error != std::errc{} || end != last || !std::isfinite(number)) {
    throw InputError("\"{}\" should be a number, but is {:?}", what, text.substr(0, 40));
  }
  return number;
}

std::vector<double> parse_numbers(std::string_view text, std::string_view separators,
                                  std::string_view what) {
  std::vector<double> numbers;
  for (const std::string_view part : split(text, separators))
    numbers.push_back(parse_number(part, what));
  return numbers;
}

bool parse_flag(std::string_view text, std::string_view what) {
  const std::string word = lower_case(trimmed(text));
  return word == "true" || (word != "false" && parse_number(text, what) != 0);
}

std::int64_t whole_number(double number, std::string_view what) {
  if (number != std::floor(number) || std::abs(number) > 0x1p53) {
    throw InputError("\"{}\" should be a whole number, but is {}", what, number);
  }
  return static_cast<std::int64_t>(number);
}

std::string from_base64(std::string_view text, std::string_view what) {
  std::string bytes(simdutf::maximal_binary_length_from_base64(text.data(), text.size()), '\0');
  const auto result = simdutf::base64_to_binary(text.data(), text.size(), bytes.data(),
                                                simdutf::base64_default_or_url);
  if (result.error != simdutf::SUCCESS) throw InputError("{} is not valid base64", what);
  bytes.resize(result.count);
  return bytes;
}

}  // namespace herdmask
