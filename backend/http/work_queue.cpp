#include "http/work_queue.h"

#include <algorithm>
#include <utility>

#include "common/interlude.h"
#include "http/message.h"

namespace herdmask::http {

WorkQueue::WorkQueue(std::size_t capacity)
    : capacity_(capacity), thread_([this](const std::stop_token& stop) {
        const Interlude for_clicks([this] { give_way(Priority::click); });
        std::unique_lock lock(mutex_);
        while (arrived_.wait(lock, stop, [&] { return !waiting_.empty(); }) &&
               !stop.stop_requested()) {
          run_first(lock);
        }
      }) {}

WorkQueue::~WorkQueue() = default;

bool WorkQueue::post(Priority priority, std::function<void()> work) {
  {
    const std::lock_guard lock(mutex_);
    const auto equals = std::ranges::equal_range(waiting_, priority, {}, &Entry::priority);
    if (equals.size() >= capacity_) return false;
    waiting_.insert(equals.end(), {priority, std::move(work)});
  }
  arrived_.notify_one();
  return true;
}

void WorkQueue::give_way(Priority least) {
  std::unique_lock lock(mutex_);
  // Only as much as waits now, or a stream of clicks would keep long work from ever ending.
  for (auto left = waiting_.size(); left > 0; --left) {
    if (waiting_.empty() || waiting_.front().priority >= running_ ||
        waiting_.front().priority > least)
      break;
    run_first(lock);
  }
}

std::size_t WorkQueue::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiting_.size();
}

void WorkQueue::throw_full() const {
  throw StatusError(429, "The server is busy, with {} requests waiting: try again", capacity_);
}

void WorkQueue::run_first(std::unique_lock<std::mutex>& lock) {
  const Priority interrupted = std::exchange(running_, waiting_.front().priority);
  {
    const std::function<void()> work = std::move(waiting_.front().work);
    waiting_.pop_front();
    lock.unlock();
    work();
  }
  lock.lock();
  running_ = interrupted;
}

}  // namespace herdmask::http
