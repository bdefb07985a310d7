#pragma once

#include <oneapi/dnnl/dnnl.hpp>

namespace herdmask::tuned {

inline const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

inline dnnl::stream& stream() {
  thread_local dnnl::stream own(engine());
  return own;
}

}  // namespace herdmask::tuned
