#include "http/json_view.h"

#include <random>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "http/message.h"

namespace herdmask::http {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string awkward_text(std::mt19937& random) {
  constexpr std::string_view letters = "\"\\/{}[],: \nab";
  std::string text(random() % 6, ' ');
  for (char& c : text) c = letters[random() % letters.size()];
  return text;
}

json any_value(std::mt19937& random, int depth) {
  const auto kind = random() % (depth > 0 ? 7 : 5);
  if (kind == 0) return nullptr;
  if (kind == 1) return random() % 2 == 0;
  if (kind == 2) return static_cast<int>(random() % 2001) - 1000;
  if (kind == 3) return std::ldexp(random(), static_cast<int>(random() % 200) - 130);
  if (kind == 4) return awkward_text(random);
  json parent = kind == 5 ? json::array() : json::object();
  for (auto left = random() % 4; left > 0; --left) {
    (kind == 5 ? parent.emplace_back() : parent[awkward_text(random)]) =
        any_value(random, depth - 1);
  }
  return parent;
}

void expect_same(const JsonView& view, const json& value) {
  EXPECT_EQ(view.parse(), value);
  if (value.is_object()) {
    for (const auto& [key, member] : value.items()) expect_same(view[key], member);
    EXPECT_TRUE(view["absent"].is_null());
  } else if (value.is_array()) {
    const auto elements = view.elements();
    ASSERT_EQ(elements.size(), value.size());
    for (std::size_t i = 0; i < value.size(); ++i) expect_same(elements[i], value[i]);
  } else if (value.is_string()) {
    EXPECT_EQ(view.string(), value.get<std::string>());
  } else if (value.is_number()) {
    EXPECT_EQ(view.number(), value.get<double>());
  }
}

TEST(JsonView, SeesWhatAParserSees) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    const json value = any_value(random, 4);
    const std::string text = value.dump(i % 3 - 1);
    expect_same(JsonView::of(text), value);
  }
}

TEST(JsonView, RefusesEveryTruncation) {
  const std::string text = R"({"a\\": [1.5e3, true, null, {"b": "\""}], "c": -2})";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_THROW(JsonView::of(std::string_view(text).substr(0, size)), StatusError) << size;
  }
}

TEST(JsonView, RefusesWhatIsNotJson) {
  for (const char* text : {"{,}", "[1,]", "[1 2]", "{1:2}", "[NaN]", "[1.]", "{}x", "[}", "-"}) {
    EXPECT_THAT([&] { JsonView::of(text); }, ThrowsMessage<StatusError>(HasSubstr("Malformed")));
  }
}

TEST(JsonView, LimitsNesting) {
  EXPECT_NO_THROW(JsonView::of(std::string(64, '[') + std::string(64, ']')));
  EXPECT_THROW(JsonView::of(std::string(65, '[') + std::string(65, ']')), LimitError);
}

TEST(JsonView, NamesTheFieldThatIsWrong) {
  const JsonView view = JsonView::of(R"({"x": "1", "far": 1e999, "half": 0.5})");
  EXPECT_THAT([&] { return view["x"].number(); }, ThrowsMessage<StatusError>(HasSubstr("'x'")));
  EXPECT_THAT([&] { return view["y"].string(); },
              ThrowsMessage<StatusError>(HasSubstr("'y' is missing")));
  EXPECT_THROW(std::ignore = view["far"].number(), StatusError);
  EXPECT_THROW(std::ignore = view["half"].integer(), StatusError);
}

}  // namespace
}  // namespace herdmask::http
