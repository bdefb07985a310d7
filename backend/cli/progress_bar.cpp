#include "cli/progress_bar.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <iostream>
#include <memory>
#include <optional>

#include <indicators/progress_bar.hpp>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "common/error.h"

namespace herdmask::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::atomic<bool> interrupted = false;

void note_interruption(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

/// One stage of the work.
class Stage {
 public:
  Stage(std::string_view name, std::int64_t done) : name_(name), first_(done) {
    namespace option = indicators::option;
    if (isatty(STDERR_FILENO) != 0) {
      bar_.emplace(option::BarWidth(24), option::PrefixText(name_ + " "),
                   option::Stream(std::cerr));
    }
  }
  ~Stage() {
    if (bar_ && drawn_ && !bar_->is_completed()) std::cerr << '\n';
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  void show(std::int64_t done, std::int64_t total) {
    const auto now = Clock::now();
    const bool finishes_bar = drawn_ && done == total;
    if (bar_ && bar_->is_completed()) return;
    if (now - shown_ < (bar_ ? 100ms : 10s) && !finishes_bar) return;
    shown_ = now;
    std::string text = total > 0 ? fmt::format("{} of {}", done, total) : std::to_string(done);
    if (done > first_ && total > done) {
      const std::int64_t left =
          (now - started_) * (static_cast<double>(total - done) / (done - first_)) / 1s;
      text += fmt::format(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60);
    }
    if (!bar_) return spdlog::info("{}: {}", name_, text);
    bar_->set_option(indicators::option::PostfixText(text));
    bar_->set_progress(total > 0 ? 100 * done / total : 0);
    drawn_ = true;
  }

 private:
  std::string name_;
  std::int64_t first_;  ///< Resumed work does not start at zero.
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
  std::optional<indicators::ProgressBar> bar_;
  bool drawn_ = false;
};

}  // namespace

Progress progress_bar() {
  return [stage = std::make_shared<std::optional<Stage>>()](std::string_view name,
                                                            std::int64_t done, std::int64_t total) {
    if (interrupted) throw Cancelled("Stopped. Run the same command again to carry on");
    if (!*stage || (*stage)->name() != name) stage->emplace(name, done);
    (*stage)->show(done, total);
  };
}

Progress interruptible_progress_bar() {
  std::signal(SIGINT, note_interruption);
  std::signal(SIGTERM, note_interruption);
  return progress_bar();
}

}  // namespace herdmask::cli
