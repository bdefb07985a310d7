#include "annotator/monitor.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <nlohmann/json.hpp>

#include "http/json_view.h"

namespace herdmask::annotator {
namespace {

using Clock = std::chrono::steady_clock;
using http::JsonView;

constexpr std::size_t most_kept = 100;

/// Empty for what is not worth showing: health checks, and a browser's search for an icon.
std::string tool_of(const http::Request& request) {
  const std::string_view agent = http::header(request.headers, "user-agent");
  const std::string& path = request.path;
  if (agent.starts_with("heartex") || path == "/predict" || path == "/setup") return "Label Studio";
  if (agent.starts_with("CVAT") || path.starts_with("/api/function") ||
      (path == "/" && request.method == "POST")) {
    return "CVAT";
  }
  return request.method == "GET" ? "" : "Other";
}

/// A prediction can succeed and still show nothing, which is what needs telling apart.
std::string kind_of_prediction(const http::Request& request, const http::Response& response) {
  try {
    if (JsonView::of(request.body)["params"]["context"].is_null()) return "task";
    if (response.status != 200) return "prompt";
    const std::vector<JsonView> results = JsonView::of(response.body)["results"].elements();
    if (!results.empty() && results[0].is_object() && !results[0]["result"].elements().empty()) {
      return "prompt";
    }
    return response.headers.contains("server-timing") ? "no outline" : "no prompt";
  } catch (const Error&) {
    return "prompt";  // The reply says what is wrong with it.
  }
}

std::string kind_of(const http::Request& request, const http::Response& response) {
  if (request.method == "GET" || request.path == "/setup") return "connection";
  if (request.path == "/predict") return kind_of_prediction(request, response);
  return request.path == "/" || request.path == "/api/function_invocations" ? "prompt" : "other";
}

}  // namespace

Inference::Loader Monitor::watching(Inference::Loader load) {
  return [this, load = std::move(load)] {
    const auto note = [this](std::string model, std::string failure) {
      const std::lock_guard lock(mutex_);
      model_ = std::move(model);
      failure_ = std::move(failure);
    };
    note({}, {});
    try {
      auto model = load();
      note(model->description(), {});
      return model;
    } catch (const std::exception& error) {
      note({}, error.what());
      throw;
    }
  };
}

void Monitor::note_request(const http::Request& request, const http::Response& response,
                           Milliseconds taken) {
  Entry entry{.tool = tool_of(request)};
  if (entry.tool.empty()) return;
  entry.kind = kind_of(request, response);
  entry.route = http::printable(request.method + ' ' + request.path);
  entry.status = response.status;
  if (response.status >= 400) entry.error = http::printable(response.reason);
  entry.when = Clock::now();
  entry.taken = taken;

  const auto gist = [](const Entry& e) {
    return std::tie(e.tool, e.kind, e.route, e.status, e.error);
  };
  const std::lock_guard lock(mutex_);
  // Label Studio checks the connection before most calls, so only its latest check is kept.
  const auto same =
      std::ranges::find_if(requests_, [&](const Entry& e) { return gist(e) == gist(entry); });
  if (same != requests_.end() && (same == requests_.begin() || entry.kind == "connection")) {
    entry.count += same->count;
    requests_.erase(same);
  }
  requests_.push_front(std::move(entry));
  if (requests_.size() > most_kept) requests_.pop_back();
}

void Monitor::note_time(const std::string& step, Milliseconds taken) {
  const std::lock_guard lock(mutex_);
  std::deque<double>& times = times_[step];
  times.push_front(taken.count());
  if (times.size() > most_kept) times.pop_back();
}

Json Monitor::report() const {
  const std::lock_guard lock(mutex_);
  Json report{
      {"model", model_}, {"failure", failure_}, {"times", times_}, {"requests", Json::array()}};
  for (const Entry& entry : requests_) {
    report["requests"].push_back(
        {{"tool", entry.tool},
         {"kind", entry.kind},
         {"route", entry.route},
         {"status", entry.status},
         {"error", entry.error},
         {"secondsAgo", std::chrono::duration<double>(Clock::now() - entry.when).count()},
         {"milliseconds", entry.taken.count()},
         {"count", entry.count}});
  }
  return report;
}

}  // namespace herdmask::annotator
