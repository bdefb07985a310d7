#include "http/metrics.h"

#include <ctime>
#include <fstream>
#include <vector>

#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

namespace herdmask::http {
namespace {

double resident_bytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

}  // namespace

struct Metrics::State {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Histogram>& requests =
      prometheus::BuildHistogram()
          .Name("herdmask_request_seconds")
          .Help("From a request's last byte to its reply being ready")
          .Register(registry);
  std::vector<std::pair<prometheus::Gauge*, std::function<double()>>> gauges;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {
  add_gauge("process_resident_memory_bytes", "Memory in use", resident_bytes);
}

Metrics::~Metrics() = default;

void Metrics::add_gauge(const std::string& name, const std::string& help,
                        std::function<double()> read) {
  auto& family = prometheus::BuildGauge().Name(name).Help(help).Register(state_->registry);
  state_->gauges.emplace_back(&family.Add({}), std::move(read));
}

void Metrics::count(const std::string& route, int status, std::chrono::duration<double> taken) {
  static const std::vector bounds{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 10., 90.};
  state_->requests.Add({{"route", route}, {"status", std::to_string(status)}}, bounds)
      .Observe(taken.count());
}

Response Metrics::report() const {
  for (const auto& [gauge, read] : state_->gauges) gauge->Set(read());
  std::vector<prometheus::MetricFamily> families = state_->registry.Collect();
  families.push_back({"process_cpu_seconds_total",
                      "Processor time used",
                      prometheus::MetricType::Counter,
                      {{.counter = {static_cast<double>(std::clock()) / CLOCKS_PER_SEC}}}});
  return {.headers = {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}},
          .body = prometheus::TextSerializer().Serialize(families)};
}

}  // namespace herdmask::http
