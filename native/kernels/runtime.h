#pragma once

#include <string>
#include <string_view>

#include <c10/core/Device.h>

#include "kernels/precision.h"

namespace herdmask {

/// Where and how networks run. The default is the reference: LibTorch's own float32 operators.
struct Runtime {
  c10::Device device = c10::kCPU;
  Precision precision = Precision::float32;
  /// Use the oneDNN and Highway kernels, which run on processors only.
  bool tuned = false;
  int threads = 1;

  /// Fits the machine. Throws InputError for a name that is unknown or a choice that cannot run.
  static Runtime choose(std::string_view device, std::string_view precision, int threads);

  /// The same, but with 16 bits or more, for small layers that rounding would hurt.
  [[nodiscard]] Runtime careful() const;

  /// Thread counts belong to the calling thread, so call this on each that runs networks.
  void enter() const;

  /// Such as "int8 on AVX-512 VNNI, 2 threads".
  [[nodiscard]] std::string describe() const;
};

std::string_view name_of(Precision precision);

}  // namespace herdmask
