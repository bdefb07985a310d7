#pragma once

#include <functional>

namespace herdmask {

/// Lets brief, urgent work run in the middle of long work on the same thread. While one lives,
/// offer() on that thread calls its `work`. An empty one holds off those made before it.
class Interlude {
 public:
  explicit Interlude(std::function<void()> work = {});
  Interlude(const Interlude&) = delete;
  Interlude& operator=(const Interlude&) = delete;
  ~Interlude();

  /// Call it only outside all locks, kernels and parallel loops: the work may run the networks.
  static void offer();
  static bool is_wanted();

 private:
  std::function<void()> work_;
  const Interlude* outer_;
};

}  // namespace herdmask
