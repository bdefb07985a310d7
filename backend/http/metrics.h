#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "http/message.h"

namespace herdmask::http {

/// What Prometheus reads: requests by route and status, and the process's memory and time.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  /// `read` is called for each report. Add all gauges before the first one.
  void add_gauge(const std::string& name, const std::string& help, std::function<double()> read);

  /// `route` must be one of a fixed few, and never a client's text. Any thread may call it.
  void count(const std::string& route, int status, std::chrono::duration<double> taken);
  [[nodiscard]] Response report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace herdmask::http
