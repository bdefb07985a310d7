#include "common/interlude.h"

#include <utility>

namespace herdmask {
namespace {

thread_local const Interlude* innermost = nullptr;

}  // namespace

Interlude::Interlude(std::function<void()> work)
    : work_(std::move(work)), outer_(std::exchange(innermost, this)) {}

Interlude::~Interlude() { innermost = outer_; }

bool Interlude::is_wanted() { return innermost != nullptr && innermost->work_; }

void Interlude::offer() {
  if (is_wanted()) innermost->work_();
}

}  // namespace herdmask
