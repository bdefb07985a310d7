#include "http/server.h"

#include <algorithm>
#include <csignal>
#include <list>
#include <optional>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <spdlog/spdlog.h>

#include "formats/text.h"

namespace herdmask::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using Parser = beast::http::request_parser<beast::http::string_body>;

/// Beast reads only as much at a time as its buffer has room for, up to this.
constexpr std::size_t read_bytes = 64 << 10;

struct Connection {
  explicit Connection(tcp::socket socket) : stream(std::move(socket)) {}

  beast::tcp_stream stream;
  beast::flat_buffer buffer;
  enum class Stage { between_requests, moving_bytes, handling, closed };
  Stage stage = Stage::between_requests;
  Clock::time_point last_heard = Clock::now();
  std::size_t body_bytes = 0;

  void close() {
    stream.close();
    stage = Stage::closed;
  }
};
using Stage = Connection::Stage;

/// Why a request could not be read, or nothing if the client has simply gone.
std::optional<StatusError> refusal_for(const beast::error_code& code) {
  using beast::http::error;
  if (code == error::body_limit) {
    return StatusError(413, "The request is past the limit of {} MiB", limits::request_bytes >> 20);
  }
  if (code == error::header_limit) return StatusError(431, "The request's headers are too long");
  if (code == error::end_of_stream || code == error::partial_message ||
      code.category() != make_error_code(error::bad_method).category()) {
    return std::nullopt;
  }
  return StatusError(400, "Malformed HTTP request: {}", code.message());
}

Request to_request(Parser::value_type message, int port) {
  const std::string_view target = message.target();
  Request request{.method = message.method_string(),
                  .path = std::string(target.substr(0, target.find('?'))),
                  .body = std::move(message.body()),
                  .port = port};
  for (const auto& field : message) {
    request.headers.emplace(lower_case(field.name_string()), field.value());
  }
  return request;
}

}  // namespace

class Server::State {
 public:
  State(ServerOptions options, Router router)
      : options_(std::move(options)), router_(std::move(router)) {
    try {
      const auto found = tcp::resolver(io_).resolve(options_.host, std::to_string(options_.port));
      // Where a name has both kinds of address, take the one that Label Studio insists on.
      const auto v4 = std::ranges::find_if(
          found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
      acceptor_ = tcp::acceptor(io_, (v4 == found.end() ? found.begin() : v4)->endpoint());
      address_ = acceptor_.local_endpoint();
    } catch (const boost::system::system_error& error) {
      throw InputError("Cannot listen on {} port {}: {}. Choose another --host or --port",
                       options_.host, options_.port, error.code().message());
    }
  }

  [[nodiscard]] std::string url() const {
    const std::string host = address_.address().to_string();
    return fmt::format("http://{}:{}", address_.address().is_v6() ? "[" + host + "]" : host,
                       address_.port());
  }

  void run(std::function<void()> on_stop) {
    on_stop_ = std::move(on_stop);
    signals_.async_wait([this](const beast::error_code& error, int) {
      if (!error) drain();
    });
    asio::co_spawn(io_, accept(), asio::detached);
    io_.run();
  }

  void stop() {
    asio::post(io_, [this] { drain(); });
  }

 private:
  void drain() {
    if (!acceptor_.is_open()) return;
    acceptor_.close();
    signals_.cancel();
    signals_.clear();
    for (Connection& connection : connections_) {
      if (connection.stage == Stage::between_requests) connection.close();
    }
    if (on_stop_) on_stop_();
  }

  awaitable<void> accept() {
    while (acceptor_.is_open()) {
      try {
        tcp::socket socket = co_await acceptor_.async_accept();
        socket.set_option(tcp::no_delay(true));
        if (make_room()) asio::co_spawn(io_, serve(std::move(socket)), asio::detached);
        continue;
      } catch (const boost::system::system_error& error) {
        if (!acceptor_.is_open()) break;
        spdlog::warn("Cannot accept a connection: {}", error.code().message());
      }
      asio::steady_timer pause(io_, std::chrono::milliseconds(100));
      co_await pause.async_wait();
    }
  }

  bool make_room() {
    if (connections_.size() < options_.connections) return true;
    Connection* quietest = nullptr;
    for (Connection& connection : connections_) {
      if (connection.stage == Stage::handling || connection.stage == Stage::closed) continue;
      if (!quietest || connection.last_heard < quietest->last_heard) quietest = &connection;
    }
    if (quietest) quietest->close();
    return quietest != nullptr;
  }

  awaitable<void> serve(tcp::socket socket) {
    const auto connection = connections_.emplace(connections_.end(), std::move(socket));
    try {
      connection->buffer.reserve(read_bytes);
      while (co_await answer_one(*connection) && acceptor_.is_open()) {
      }
    } catch (const std::exception& error) {
      spdlog::debug("Connection lost: {}", error.what());
    }
    account(*connection, 0);
    connections_.erase(connection);
  }

  /// False once the connection is done with.
  awaitable<bool> answer_one(Connection& connection) {
    std::optional<StatusError> refusal;
    Request request;
    bool keep_alive = false;
    try {
      Parser parser;
      co_await read(connection, parser);
      keep_alive = parser.keep_alive();
      request = to_request(parser.release(), address_.port());
    } catch (const StatusError& error) {
      refusal = error;
    } catch (const boost::system::system_error& error) {
      refusal = refusal_for(error.code());
      if (!refusal) throw;
    }
    if (refusal) {
      account(connection, 0);
      co_await refuse(connection, *refusal);
      co_return false;
    }

    connection.stage = Stage::handling;
    keep_alive = keep_alive && request.method != "HEAD";  // Its reply's body would be left unread.
    Response response = co_await handle(std::move(request));
    account(connection, 0);
    keep_alive = keep_alive && acceptor_.is_open();
    co_await write(connection, std::move(response), keep_alive);
    co_return keep_alive;
  }

  awaitable<void> read(Connection& connection, Parser& parser) {
    parser.body_limit(limits::request_bytes);
    connection.stage = Stage::between_requests;
    connection.stream.expires_after(options_.patience);
    co_await beast::http::async_read_header(connection.stream, connection.buffer, parser);

    if (beast::iequals(parser.get()[beast::http::field::expect], "100-continue")) {
      connection.stage = Stage::moving_bytes;
      constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
      co_await asio::async_write(connection.stream, asio::buffer(go_on));
    }
    const auto deadline = Clock::now() + options_.transfer_time;
    while (!parser.is_done()) {
      expect_progress(connection, deadline);
      co_await beast::http::async_read_some(connection.stream, connection.buffer, parser);
      account(connection, parser.get().body().size());
      // Small requests, health checks among them, get through whatever else is being sent.
      if (body_bytes_ > options_.body_bytes && connection.body_bytes > read_bytes) {
        throw StatusError(429, "Too many large requests at once: try again");
      }
    }
  }

  awaitable<Response> handle(Request request) {
    asio::thread_pool thread(1);
    const auto respond = [&]() -> awaitable<Response> { co_return router_.respond(request); };
    co_return co_await asio::co_spawn(thread, respond());
  }

  awaitable<void> write(Connection& connection, Response response, bool keep_alive) {
    beast::http::response<beast::http::string_body> message;
    message.result(response.status);
    message.reason(printable(response.reason));
    for (const auto& [name, value] : response.headers) message.set(name, value);
    message.set("x-content-type-options", "nosniff");
    message.keep_alive(keep_alive);
    message.body() = std::move(response.body);
    message.content_length(message.body().size());

    beast::http::response_serializer<beast::http::string_body> serializer(message);
    const auto deadline = Clock::now() + options_.transfer_time;
    while (!serializer.is_done()) {
      expect_progress(connection, deadline);
      co_await beast::http::async_write_some(connection.stream, serializer);
    }
  }

  /// Closing while the client still sends would reset the connection and lose it the reply, so
  /// what it sends is read and dropped for a while.
  awaitable<void> refuse(Connection& connection, StatusError refusal) {
    co_await write(connection, router_.refuse(refusal), false);
    connection.stream.socket().shutdown(tcp::socket::shutdown_send);
    connection.stream.expires_after(std::chrono::seconds(5));
    while (true) co_await connection.stream.async_read_some(connection.buffer.prepare(read_bytes));
  }

  void expect_progress(Connection& connection, Clock::time_point deadline) const {
    connection.stage = Stage::moving_bytes;
    connection.last_heard = Clock::now();
    connection.stream.expires_at(std::min(deadline, connection.last_heard + options_.patience));
  }

  void account(Connection& connection, std::size_t body_bytes) {
    body_bytes_ += body_bytes - std::exchange(connection.body_bytes, body_bytes);
  }

  ServerOptions options_;
  Router router_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  tcp::endpoint address_;
  asio::signal_set signals_{io_, SIGTERM, SIGINT};
  std::function<void()> on_stop_;
  std::list<Connection> connections_;
  std::size_t body_bytes_ = 0;
};

Server::Server(const ServerOptions& options, Router router)
    : state_(std::make_unique<State>(options, std::move(router))) {}

Server::~Server() = default;

std::string Server::url() const { return state_->url(); }

void Server::run(std::function<void()> on_stop) { state_->run(std::move(on_stop)); }

void Server::stop() { state_->stop(); }

}  // namespace herdmask::http
