#include "common/natural_order.h"

#include <algorithm>
#include <utility>

namespace herdmask {

bool natural_less(std::string_view a, std::string_view b) {
  const auto digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto take_number = [](std::string_view& text) {
    std::string_view number = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(number.size());
    number.remove_prefix(std::min(number.find_first_not_of('0'), number.size()));
    return std::pair(number.size(), number);
  };
  std::string_view x = a;
  std::string_view y = b;
  while (!x.empty() && !y.empty()) {
    if (digit(x[0]) && digit(y[0])) {
      if (const auto order = take_number(x) <=> take_number(y); order != 0) return order < 0;
    } else if (x[0] != y[0]) {
      return x < y;
    } else {
      x.remove_prefix(1);
      y.remove_prefix(1);
    }
  }
  return x.empty() && y.empty() ? a < b : x.empty();
}

}  // namespace herdmask
