#include "kernels/tuned/processor.h"

#include <hwy/targets.h>
#include <oneapi/dnnl/dnnl.hpp>

namespace herdmask::tuned {
namespace {

Processor inspect() {
  using dnnl::cpu_isa;
  // Each set's bits include those of the sets that it extends.
  const auto has = [best = static_cast<unsigned>(dnnl::get_effective_cpu_isa())](cpu_isa set) {
    return (best & static_cast<unsigned>(set)) == static_cast<unsigned>(set);
  };
  // Highway numbers better targets lower.
  const auto cap_highway = [](std::int64_t best) { hwy::DisableTargets(best - 1); };

  if (has(cpu_isa::avx512_core_amx)) return {"AMX", true, true, true};
  if (has(cpu_isa::avx512_core_bf16)) return {"AVX-512 VNNI and BF16", true, true, true};
  if (has(cpu_isa::avx512_core_vnni)) {
    cap_highway(HWY_AVX3_DL);
    return {"AVX-512 VNNI", true, true};
  }
  if (has(cpu_isa::avx512_core)) {
    cap_highway(HWY_AVX3);
    return {"AVX-512", true};
  }
  if (has(cpu_isa::avx2)) {
    cap_highway(HWY_AVX2);
    const bool vnni = has(cpu_isa::avx2_vnni);
    return {vnni ? "AVX2 VNNI" : "AVX2", true, vnni, false, vnni};
  }
  cap_highway(HWY_SSE2);
  return {};
}

}  // namespace

const Processor& processor() {
  static const Processor found = inspect();
  return found;
}

}  // namespace herdmask::tuned
