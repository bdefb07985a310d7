#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace herdmask::http {

/// A JSON value that is still text. Requests hold megabytes of base64, or of annotations that are
/// of no use to us, and a parser would spend longer on those than the model spends on a click. A
/// view skips over them, and only the parts asked for are parsed. The text must outlive it.
///
/// Text that is malformed, or not of the kind asked for, is a 400 that names the field.
class JsonView {
 public:
  /// The whole of a request's body.
  static JsonView of(std::string_view text);

  /// The member, or a view that is null.
  [[nodiscard]] JsonView operator[](std::string_view key) const;
  /// Empty if null.
  [[nodiscard]] std::vector<JsonView> elements() const;

  [[nodiscard]] bool is_null() const { return text_ == "null"; }
  [[nodiscard]] bool is_string() const { return text_.starts_with('"'); }
  [[nodiscard]] bool is_array() const { return text_.starts_with('['); }
  [[nodiscard]] bool is_object() const { return text_.starts_with('{'); }
  [[nodiscard]] bool is_number() const;

  /// The value as it was sent, with any quotes and escapes.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::string string_or(std::string_view fallback) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double number_or(double fallback) const { return is_null() ? fallback : number(); }
  [[nodiscard]] int integer() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] nlohmann::json parse() const;

  /// Throws the 400 that says what this field should have been.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  using Members = std::vector<std::pair<std::string_view, std::string_view>>;

  JsonView(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {}

  std::string_view text_;
  std::string name_;
  /// A body's keys and values, noted as it is checked so that it is not scanned again for each.
  std::shared_ptr<const Members> members_;
};

}  // namespace herdmask::http
