#include "http/client.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include <curl/curl.h>
#include <netdb.h>

#include "formats/text.h"

namespace herdmask::http {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int most_redirects = 5;

/// One request and its reply, or the rest of a reply of which `received` bytes came earlier.
class Exchange {
 public:
  Exchange(const Call& call, const Url& url, Response& response, std::size_t& received)
      : call_(call), url_(url), response_(response), received_(received), offset_(received) {}

  /// False if the reply was cut short after making progress.
  bool perform(Headers headers, Clock::time_point deadline) {
    if (offset_ > 0) headers["range"] = fmt::format("bytes={}-", offset_);
    set_request(headers);
    set_limits(deadline);
    set_callbacks();
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    response_.status = status();
    response_.headers.clear();
    for (curl_header* field = nullptr;
         (field = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, field));) {
      response_.headers.emplace(lower_case(field->name), field->value);
    }

    const bool cut = code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR;
    if (call_.method == "GET" && received_ > offset_ && (cut || more_ranges())) return false;
    if (code == CURLE_COULDNT_CONNECT && refused_) {
      throw StatusError(403, "{} is on a private network: allow it with --allow-host", url_.host());
    }
    if (code == CURLE_OPERATION_TIMEDOUT) {
      throw StatusError(504, "{} did not answer in time", url_.shown());
    }
    if (code != CURLE_OK) {
      throw StatusError(502, "Cannot reach {}: {}", url_.shown(), curl_easy_strerror(code));
    }
    return true;
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void set_request(Headers& headers) {
    set(CURLOPT_URL, url_.text().c_str());
    set(CURLOPT_USERAGENT, "herdmask");
    if (call_.method != "GET") {
      set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
      set(CURLOPT_POSTFIELDS, call_.body.empty() ? "" : call_.body.data());
      headers.emplace("content-type", "application/json");
      headers.emplace("expect", "");
    }
    for (const auto& [name, value] : headers) {
      if (value.find_first_of("\r\n") != std::string::npos) {
        throw InputError("The {} header may not hold a line break", name);
      }
      lines_.reset(curl_slist_append(lines_.release(), fmt::format("{}: {}", name, value).c_str()));
    }
    set(CURLOPT_HTTPHEADER, lines_.get());
    if (const char* bundle = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, bundle);
  }

  void set_limits(Clock::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS, std::max<long>(left.count(), 1));
    set(CURLOPT_CONNECTTIMEOUT, 5L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 300L);
    if (call_.trusted ? call_.trusted(url_) : url_.origin() == call_.url.origin()) return;
    set(CURLOPT_PROXY, "");  // A proxy would pick the address, out of our sight.
    set(CURLOPT_OPENSOCKETDATA, this);
    set(
        CURLOPT_OPENSOCKETFUNCTION, +[](void* self, curlsocktype, curl_sockaddr* address) {
          return static_cast<Exchange*>(self)->open_if_public(*address);
        });
  }

  void set_callbacks() {
    set(CURLOPT_WRITEDATA, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* data) {
          auto* self = static_cast<Exchange*>(data);
          return self->attempt([&] { self->take({bytes, size}); }) ? size : 0;
        });
    if (!call_.heartbeat) return;
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFODATA, this);
    set(
        CURLOPT_XFERINFOFUNCTION, +[](void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          auto* self = static_cast<Exchange*>(data);
          return self->attempt(self->call_.heartbeat) ? 0 : 1;
        });
  }

  /// Exceptions may not pass through libcurl.
  bool attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  curl_socket_t open_if_public(const curl_sockaddr& address) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(&address.addr, address.addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    if (is_public_address(text.data())) {
      return socket(address.family, address.socktype, address.protocol);
    }
    refused_ = true;
    return CURL_SOCKET_BAD;
  }

  void take(std::string_view bytes) {
    if (status() / 100 != 2) {
      constexpr std::size_t longest_complaint = 1 << 20;
      if (offset_ == 0 && response_.body.size() < longest_complaint) response_.body += bytes;
      return;
    }
    if (offset_ > 0 && received_ == offset_) check_resumed();
    curl_off_t announced = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    received_ += bytes.size();
    if (received_ > call_.most_bytes || std::cmp_greater(announced, call_.most_bytes)) {
      throw LimitError("{} is past the limit of {} MiB", url_.shown(), call_.most_bytes >> 20);
    }
    if (call_.sink) {
      call_.sink(bytes);
    } else {
      response_.body += bytes;
    }
  }

  void check_resumed() const {
    if (!field("content-range").starts_with(fmt::format("bytes {}-", offset_)) ||
        field("etag") != header(response_.headers, "etag")) {
      throw StatusError(502, "{} was cut short, and cannot be resumed", url_.shown());
    }
  }

  /// True if the server sent a range that stops before the end, as Label Studio's relay does.
  [[nodiscard]] bool more_ranges() const {
    const std::string_view range = field("content-range");
    return status() == 206 && !range.ends_with(fmt::format("/{}", received_));
  }

  [[nodiscard]] std::string_view field(const char* name) const {
    curl_header* found = nullptr;
    const CURLHcode code = curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &found);
    return code == CURLHE_OK ? found->value : "";
  }

  [[nodiscard]] int status() const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  const Call& call_;
  const Url& url_;
  Response& response_;
  std::size_t& received_;
  std::size_t offset_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> lines_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::exception_ptr failure_;
  bool refused_ = false;
};

}  // namespace

Response send(const Call& call) {
  const auto deadline = Clock::now() + call.timeout;
  Headers headers = call.headers;
  if (!call.authorization.empty()) headers["authorization"] = call.authorization;
  Url url = call.url;
  for (int redirects = 0; redirects <= most_redirects; ++redirects) {
    Response response;
    std::size_t received = 0;
    while (!Exchange(call, url, response, received).perform(headers, deadline)) {
    }
    if (response.status == 206) response.status = 200;
    if (received > 0 && response.status / 100 != 2) {
      throw StatusError(502, "{} was cut short, then answered {}", url.shown(), response.status);
    }
    const std::string_view location = header(response.headers, "location");
    if (call.method != "GET" || response.status / 100 != 3 || location.empty()) return response;
    url = url.resolve(location);
    if (url.origin() != call.url.origin()) headers.erase("authorization");
  }
  throw StatusError(502, "{} redirects more than {} times", call.url.shown(), most_redirects);
}

}  // namespace herdmask::http
