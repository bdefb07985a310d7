#include "engine/shared_cache.h"

#include "common/memory.h"

namespace herdmask {

SharedCache::Any SharedCache::touch(ContentKey key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->value;
}

SharedCache::Any SharedCache::find_any(ContentKey key) {
  const std::lock_guard lock(mutex_);
  return touch(key);
}

SharedCache::Any SharedCache::get_any(ContentKey key, const std::function<Entry()>& make) {
  std::unique_lock lock(mutex_);
  if (Any value = touch(key)) return value;
  if (const auto found = in_the_making_.find(key); found != in_the_making_.end()) {
    const std::shared_future<Any> result = found->second;
    lock.unlock();
    return result.get();
  }

  std::promise<Any> promise;
  in_the_making_[key] = promise.get_future();
  lock.unlock();
  Entry entry;
  try {
    entry = make();
  } catch (...) {
    promise.set_exception(std::current_exception());
    lock.lock();
    in_the_making_.erase(key);
    throw;
  }
  promise.set_value(entry.value);

  lock.lock();
  in_the_making_.erase(key);
  if (entry.bytes > budget_) return entry.value;
  used_ += entry.bytes;
  entries_[key] = newest_first_.insert(newest_first_.begin(), entry);
  while (used_ > budget_) {
    used_ -= newest_first_.back().bytes;
    dropped_ += newest_first_.back().bytes;
    entries_.erase(newest_first_.back().key);
    newest_first_.pop_back();
  }
  // Entries of all sizes come and go, and the gaps that they leave would add up.
  if (dropped_ > budget_) {
    dropped_ = 0;
    lock.unlock();
    release_freed_memory();
  }
  return entry.value;
}

}  // namespace herdmask
