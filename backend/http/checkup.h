#pragma once

#include <functional>
#include <string>

#include "common/error.h"

namespace herdmask::http {

/// Collects what `herdmask doctor` finds.
struct Checkup {
  enum class Verdict { ok, note, fault };
  std::function<void(Verdict, const std::string& subject, const std::string& text)> report;

  /// Reports what `check` returns as fine, or what it throws, and then `fix`, as a fault.
  bool run(const std::string& subject, const std::function<std::string()>& check,
           const std::string& fix = {}) const {
    try {
      report(Verdict::ok, subject, check());
      return true;
    } catch (const std::exception& error) {
      report(Verdict::fault, subject, error.what() + (fix.empty() ? "" : ". " + fix));
      return false;
    }
  }
};

}  // namespace herdmask::http
