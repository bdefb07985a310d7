#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

namespace herdmask::tuned {

/// Working memory that only grows, aligned for any vector. Kernels keep one for each thread.
class Scratch {
 public:
  /// Room for `count` values. What it held is lost if it has to grow; new memory is zero.
  template <class Value>
  Value* room(std::size_t count) {
    const std::size_t bytes = (count * sizeof(Value) / alignment + 1) * alignment;
    if (bytes > capacity_) {
      void* larger = std::aligned_alloc(alignment, bytes);
      if (larger == nullptr) throw std::bad_alloc();
      memory_.reset(std::memset(larger, 0, bytes));
      capacity_ = bytes;
    }
    return static_cast<Value*>(memory_.get());
  }

 private:
  static constexpr std::size_t alignment = 64;

  std::unique_ptr<void, decltype(&std::free)> memory_{nullptr, &std::free};
  std::size_t capacity_ = 0;
};

}  // namespace herdmask::tuned
