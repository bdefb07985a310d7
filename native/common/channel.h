#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace herdmask {

/// Hands values from one thread to another, holding the faster one back.
template <class Value>
class Channel {
 public:
  /// Closes the channel however its scope ends, so that the other thread never waits for ever.
  class Closer {
   public:
    explicit Closer(Channel& channel) : channel_(channel) {}
    ~Closer() { channel_.close(); }

   private:
    Channel& channel_;
  };

  explicit Channel(std::size_t capacity) : capacity_(capacity) {}

  /// Waits for room. False if the channel is closed.
  bool send(Value value) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || values_.size() < capacity_; });
    if (closed_) return false;
    values_.push_back(std::move(value));
    changed_.notify_all();
    return true;
  }

  /// Waits for a value. Nothing once the channel is closed and empty.
  std::optional<Value> receive() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !values_.empty(); });
    if (values_.empty()) return std::nullopt;
    std::optional<Value> value = std::move(values_.front());
    values_.pop_front();
    changed_.notify_all();
    return value;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Value> values_;
  bool closed_ = false;
};

}  // namespace herdmask
