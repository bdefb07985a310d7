#include <atomic>
#include <future>
#include <latch>
#include <thread>

#include <gtest/gtest.h>

#include "engine/shared_cache.h"

namespace herdmask {
namespace {

struct Sized {
  std::size_t size;
  [[nodiscard]] std::size_t bytes() const { return size; }
};

void put(SharedCache& cache, std::string_view name, std::size_t size) {
  cache.get<Sized>(ContentKey::of(name), [=] { return Sized{size}; });
}

bool holds(SharedCache& cache, std::string_view name) {
  return cache.find<Sized>(ContentKey::of(name)) != nullptr;
}

TEST(SharedCache, DropsTheLeastRecentlyUsedToStayInBudget) {
  SharedCache cache(100);
  put(cache, "a", 40);
  put(cache, "b", 40);
  EXPECT_TRUE(holds(cache, "a"));
  put(cache, "c", 40);
  put(cache, "too large", 101);
  EXPECT_FALSE(holds(cache, "b"));
  EXPECT_FALSE(holds(cache, "too large"));
  EXPECT_TRUE(holds(cache, "a") && holds(cache, "c"));
}

TEST(SharedCache, ThreadsShareOneComputation) {
  constexpr int threads = 8;
  SharedCache cache(100);
  std::atomic<int> calls = 0;
  std::latch all_started(threads);
  std::vector<std::future<std::shared_ptr<const Sized>>> results(threads);
  for (auto& result : results) {
    result = std::async(std::launch::async, [&] {
      all_started.count_down();
      return cache.get<Sized>(ContentKey::of("a"), [&] {
        ++calls;
        all_started.wait();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return Sized{1};
      });
    });
  }
  for (auto& result : results) EXPECT_EQ(result.get()->size, 1);
  EXPECT_EQ(calls, 1);
}

TEST(SharedCache, AFailureIsNotKept) {
  SharedCache cache(100);
  EXPECT_THROW(cache.get<Sized>(ContentKey::of("a"), []() -> Sized { throw std::bad_alloc(); }),
               std::bad_alloc);
  put(cache, "a", 1);
  EXPECT_TRUE(holds(cache, "a"));
}

}  // namespace
}  // namespace herdmask
