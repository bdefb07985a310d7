#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "common/content_key.h"

namespace herdmask {

/// A plain value with no padding, as part of a key.
template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Keeps the most recently used values within a budget of bytes. A value has a bytes() method,
/// and a key must always be used with one type. Thread-safe.
class SharedCache {
 public:
  explicit SharedCache(std::size_t budget) : budget_(budget) {}

  /// The cached value, or null.
  template <class Value>
  std::shared_ptr<const Value> find(ContentKey key) {
    return std::static_pointer_cast<const Value>(find_any(key));
  }

  /// The cached value, or else what `make` returns. Threads that ask for one key at once share a
  /// single call, and any exception from it.
  template <class Value, class Make>
  std::shared_ptr<const Value> get(ContentKey key, const Make& make) {
    return std::static_pointer_cast<const Value>(get_any(key, [&] {
      const auto value = std::make_shared<const Value>(make());
      return Entry{key, value, value->bytes()};
    }));
  }

 private:
  using Any = std::shared_ptr<const void>;
  struct Entry {
    ContentKey key;
    Any value;
    std::size_t bytes;
  };

  Any find_any(ContentKey key);
  Any get_any(ContentKey key, const std::function<Entry()>& make);
  /// Needs the lock.
  Any touch(ContentKey key);

  std::mutex mutex_;
  std::size_t budget_;
  std::size_t used_ = 0;
  std::size_t dropped_ = 0;  ///< Since memory last went back to the system.
  std::list<Entry> newest_first_;
  std::map<ContentKey, std::list<Entry>::iterator> entries_;
  std::map<ContentKey, std::shared_future<Any>> in_the_making_;
};

}  // namespace herdmask
