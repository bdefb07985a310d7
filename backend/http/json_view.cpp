#include "http/json_view.h"

#include <charconv>
#include <cmath>
#include <limits>

#include <nlohmann/json.hpp>

#include "common/limits.h"
#include "http/message.h"

namespace herdmask::http {
namespace {

/// Parsed values take tens of times the memory of their text.
constexpr std::size_t most_values = 1'000'000;
constexpr std::size_t most_noted_members = 64;

/// Steps over JSON values. It checks the grammar, but not what is inside strings.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  std::string_view value() {
    return value([](std::string_view, std::string_view) { return true; });
  }

  /// The same, with its children passed to `visit`.
  template <class Visit>
  std::string_view value(const Visit& visit) {
    const char first = peek();
    const std::size_t start = at_;
    ++values_;
    if (first == '"') {
      string();
    } else if (first == '{' || first == '[') {
      children(visit);
    } else {
      word();
    }
    return text_.substr(start, at_ - start);
  }

  /// Calls visit(key, value) for each child of an object or array, until it returns false.
  template <class Visit>
  void children(const Visit& visit) {
    if (++depth_ > limits::json_depth) {
      throw LimitError("JSON is nested past the limit of {} levels", limits::json_depth);
    }
    const bool object = text_[at_++] == '{';
    const char close = object ? '}' : ']';
    if (peek() != close) {
      do {
        std::string_view key;
        if (object) {
          key = string();
          require(take(':'));
        }
        if (!visit(key, value())) return;
      } while (take(','));
    }
    require(take(close));
    --depth_;
  }

  void end() {
    peek();
    require(at_ == text_.size());
  }

  [[nodiscard]] std::size_t values() const { return values_; }

 private:
  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  /// Without the quotes.
  std::string_view string() {
    require(take('"'));
    const std::size_t start = at_;
    while (true) {
      const std::size_t quote = text_.find('"', at_);
      at_ = quote == std::string_view::npos ? text_.size() : quote + 1;
      require(quote != std::string_view::npos);
      const std::size_t backslashes = quote - 1 - text_.find_last_not_of('\\', quote - 1);
      if (backslashes % 2 == 0) return text_.substr(start, quote - start);
    }
  }

  void word() {
    for (const std::string_view word : {"true", "false", "null"}) {
      if (!text_.substr(at_).starts_with(word)) continue;
      at_ += word.size();
      return;
    }
    skip("-");
    digits();
    if (skip(".")) digits();
    if (skip("eE")) {
      skip("+-");
      digits();
    }
  }

  bool skip(std::string_view any_of) {
    if (at_ == text_.size() || !any_of.contains(text_[at_])) return false;
    ++at_;
    return true;
  }

  void digits() {
    const std::size_t start = at_;
    while (at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9') ++at_;
    require(at_ > start);
  }

  void require(bool condition) const {
    if (condition) return;
    if (at_ == text_.size()) throw StatusError(400, "Malformed JSON: it ends too soon");
    throw StatusError(400, "Malformed JSON at byte {}", at_);
  }

  static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t values_ = 0;
  int depth_ = 0;
};

void check_count(std::size_t values, std::string_view name) {
  if (values > most_values) {
    throw LimitError("{} is past the limit of {} JSON values", name, most_values);
  }
}

bool has_escapes(std::string_view text) { return text.contains('\\'); }

}  // namespace

JsonView JsonView::of(std::string_view text) {
  Scanner scanner(text);
  const auto members = std::make_shared<Members>();
  const auto note = [&](std::string_view key, std::string_view value) {
    if (members->size() <= most_noted_members) members->emplace_back(key, value);
    return true;
  };
  JsonView body(scanner.value(note), "The body");
  scanner.end();
  if (members->size() <= most_noted_members) body.members_ = members;
  return body;
}

JsonView JsonView::operator[](std::string_view key) const {
  JsonView member("null", fmt::format("'{}'", key));
  if (is_null()) return member;
  if (!is_object()) expected("an object");
  const auto look_on = [&](std::string_view name, std::string_view value) {
    const JsonView quoted({name.data() - 1, name.size() + 2}, "A key");
    const bool found = has_escapes(name) ? quoted.string() == key : name == key;
    if (found) member.text_ = value;
    return !found;
  };
  if (!members_) {
    Scanner(text_).children(look_on);
    return member;
  }
  for (const auto& [name, value] : *members_) {
    if (!look_on(name, value)) break;
  }
  return member;
}

std::vector<JsonView> JsonView::elements() const {
  std::vector<JsonView> elements;
  if (is_null()) return elements;
  if (!is_array()) expected("a list");
  Scanner(text_).children([&](std::string_view, std::string_view value) {
    elements.push_back({value, name_});
    check_count(elements.size(), name_);
    return true;
  });
  return elements;
}

bool JsonView::is_number() const {
  return text_.front() == '-' || (text_.front() >= '0' && text_.front() <= '9');
}

std::string JsonView::string() const {
  if (!is_string()) expected("a string");
  return has_escapes(text_) ? parse().get<std::string>()
                            : std::string(text_.substr(1, text_.size() - 2));
}

std::string JsonView::string_or(std::string_view fallback) const {
  return is_null() ? std::string(fallback) : string();
}

double JsonView::number() const {
  double value = 0;
  if (!is_number() || std::from_chars(text_.begin(), text_.end(), value).ec != std::errc()) {
    expected("a number");
  }
  return value;
}

int JsonView::integer() const {
  const double value = number();
  if (value != std::floor(value) || std::abs(value) > std::numeric_limits<int>::max()) {
    expected("a whole number");
  }
  return static_cast<int>(value);
}

bool JsonView::boolean() const {
  if (text_ != "true" && text_ != "false") expected("true or false");
  return text_ == "true";
}

nlohmann::json JsonView::parse() const {
  Scanner scanner(text_);
  scanner.value();
  check_count(scanner.values(), name_);
  nlohmann::json value = nlohmann::json::parse(text_, nullptr, false);
  if (value.is_discarded()) expected("valid JSON");
  return value;
}

void JsonView::expected(std::string_view what) const {
  if (is_null()) throw StatusError(400, "{} is missing: expected {}", name_, what);
  throw StatusError(400, "{} is of the wrong form: expected {}", name_, what);
}

}  // namespace herdmask::http
