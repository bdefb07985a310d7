#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>

namespace herdmask::http {

/// Earlier ones go first. A click also runs at any Interlude that other work offers, so it must be
/// brief: `encode` is for an image that someone is waiting for.
enum class Priority { click, encode, warm_up, long_job };

/// One long-lived thread, and a bounded queue in front of it.
class WorkQueue {
 public:
  /// `capacity` pieces of work may wait at each priority.
  explicit WorkQueue(std::size_t capacity);
  /// Finishes the work in hand and drops the rest.
  ~WorkQueue();

  /// Queues work that must not throw. False if the queue is full.
  bool post(Priority priority, std::function<void()> work);

  /// Waits for `work` to run, and returns or throws what it does. Throws a 429 if the queue is
  /// full. Not for use from the queue's own thread.
  template <class Work>
  std::invoke_result_t<Work> run(Priority priority, Work work) {
    auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(std::move(work));
    auto result = task->get_future();
    if (!post(priority, [task = std::move(task)] { (*task)(); })) throw_full();
    return result.get();
  }

  /// Long work calls this between steps, on the queue's thread, to run whatever more urgent work
  /// is waiting, down to the priority `least`.
  void give_way(Priority least = Priority::long_job);

  [[nodiscard]] std::size_t waiting() const;

 private:
  struct Entry {
    Priority priority;
    std::function<void()> work;
  };

  [[noreturn]] void throw_full() const;
  void run_first(std::unique_lock<std::mutex>& lock);

  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Entry> waiting_;  ///< In the order to run.
  Priority running_ = Priority::click;
  std::jthread thread_;
};

}  // namespace herdmask::http
