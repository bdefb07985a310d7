#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace herdmask {

/// A failure whose message is meant for the user: it names the cause and, where it can, the fix.
class Error : public std::runtime_error {
 public:
  template <class... Values>
  explicit Error(fmt::format_string<Values...> text, Values&&... values)
      : std::runtime_error(fmt::format(text, std::forward<Values>(values)...)) {}
};

/// What the user gave is wrong: a damaged file, a click outside the image.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input is past one of the limits in limits.h.
class LimitError : public InputError {
 public:
  using InputError::InputError;
};

/// Long work was asked to stop, and has saved what it needs to resume.
class Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace herdmask
