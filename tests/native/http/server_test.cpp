#include "http/server.h"

#include <future>
#include <latch>
#include <optional>
#include <thread>

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "http/client.h"

namespace herdmask::http {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

/// A client that can stop at any byte.
class RawClient {
 public:
  RawClient(const std::string& url, std::string_view bytes) {
    sockaddr_in address{.sin_family = AF_INET,
                        .sin_port = htons(std::stoi(url.substr(url.rfind(':') + 1))),
                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    const timeval patience{.tv_sec = 20};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  ~RawClient() { close(socket_); }

  /// All that the server sends before it closes, or nothing if it never does.
  [[nodiscard]] std::optional<std::string> until_closed() const {
    std::string all;
    std::string piece(4096, '\0');
    ssize_t size = 0;
    while ((size = recv(socket_, piece.data(), piece.size(), 0)) > 0) all.append(piece, 0, size);
    return size < 0 && errno == EAGAIN ? std::nullopt : std::optional(all);
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

class RunningServer : public testing::Test {
 protected:
  void start(ServerOptions options) {
    options.port = 0;
    Router router;
    router.add("POST", "/echo",
               [](const Request& request) { return Response{.body = request.body}; });
    router.add("GET", "/slow", [this](const Request&) {
      entered_.count_down();
      release_.wait();
      return Response{.body = "late"};
    });
    router.add("GET", "/fail",
               [](const Request&) -> Response { throw InputError("Kuh\r\nSet-Cookie: \xC3\xA4"); });
    server_.emplace(options, std::move(router));
    thread_ = std::jthread([this] { server_->run([this] { stopping_.count_down(); }); });
  }

  void TearDown() override { server_->stop(); }

  Response call(const char* method, const char* path, std::string_view body = {}) {
    return send({.method = method, .url = Url(server_->url() + path), .body = body});
  }

  std::latch entered_{1};
  std::latch release_{1};
  std::latch stopping_{1};
  std::optional<Server> server_;
  std::jthread thread_;
};

TEST_F(RunningServer, AnswersOthersWhileAHandlerBlocksAndDrainsOnStop) {
  start({});
  auto slow = std::async([&] { return call("GET", "/slow"); });
  entered_.wait();
  const RawClient idle(server_->url(), "");
  const std::string large(3 << 20, 'x');
  EXPECT_TRUE(call("POST", "/echo", large).body == large);

  server_->stop();
  stopping_.wait();
  EXPECT_EQ(idle.until_closed(), "");
  release_.count_down();
  EXPECT_EQ(slow.get().body, "late");
  thread_.join();
}

TEST_F(RunningServer, DropsClientsThatStall) {
  start({.patience = 100ms});
  const RawClient in_headers(server_->url(), "POST /echo HTTP/1.1\r\n");
  const RawClient in_body(server_->url(), "POST /echo HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf");
  EXPECT_EQ(in_headers.until_closed(), "");
  EXPECT_EQ(in_body.until_closed(), "");
}

TEST_F(RunningServer, MakesRoomByClosingTheQuietestConnection) {
  start({.patience = 60s, .connections = 2});
  const RawClient oldest(server_->url(), "");
  const RawClient newer(server_->url(), "");
  EXPECT_EQ(call("POST", "/echo", "in").body, "in");
  EXPECT_EQ(oldest.until_closed(), "");
}

TEST_F(RunningServer, BoundsTheBodiesItHolds) {
  start({.body_bytes = 1 << 20});
  EXPECT_EQ(call("POST", "/echo", std::string(2 << 20, 'x')).status, 429);
  for (int i = 0; i < 4; ++i)
    EXPECT_EQ(call("POST", "/echo", std::string(1 << 19, 'x')).status, 200);
}

TEST_F(RunningServer, KeepsTheCauseWithinTheReasonPhrase) {
  start({});
  const RawClient client(server_->url(), "GET /fail HTTP/1.0\r\n\r\n");
  EXPECT_THAT(*client.until_closed(), StartsWith("HTTP/1.1 422 Kuh  Set-Cookie: ??\r\n"));
  EXPECT_THAT(*RawClient(server_->url(), "moo\n\n").until_closed(), HasSubstr("400 Malformed"));
}

TEST_F(RunningServer, SaysWhenItsPortIsTaken) {
  start({});
  const std::string url = server_->url();
  EXPECT_THAT([&] { Server({.port = std::stoi(url.substr(url.rfind(':') + 1))}, {}); },
              testing::ThrowsMessage<InputError>(HasSubstr("already in use")));
}

}  // namespace
}  // namespace herdmask::http
