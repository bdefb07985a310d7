#include "kernels/runtime.h"

#include <algorithm>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <omp.h>
#include <opencv2/core/utility.hpp>

#include "common/error.h"
#include "common/memory.h"
#include "kernels/tuned/processor.h"

namespace herdmask {
namespace {

tuned::Processor processor() {
#if HERDMASK_TUNED_KERNELS
  return tuned::processor();
#else
  return {};
#endif
}

c10::Device device_named(std::string_view name) {
  if (name == "cpu") return c10::kCPU;
  if (name != "cuda") throw InputError("Unknown device '{}': use cpu or cuda", name);
  if (!at::hasCUDA()) {
    throw InputError("Cannot use cuda: there is no GPU, or this LibTorch was built without CUDA");
  }
  // cuDNN compiles its attention anew for every shape, and each window has its own.
  at::globalContext().setSDPUseCuDNN(false);
  return c10::kCUDA;
}

Precision precision_named(std::string_view name) {
  for (const auto precision : {Precision::float32, Precision::bfloat16, Precision::int8}) {
    if (name == name_of(precision)) return precision;
  }
  throw InputError("Unknown precision '{}': use auto, int8, bfloat16 or float32", name);
}

}  // namespace

std::string_view name_of(Precision precision) {
  if (precision == Precision::int8) return "int8";
  return precision == Precision::bfloat16 ? "bfloat16" : "float32";
}

Runtime Runtime::choose(std::string_view device, std::string_view precision, int threads) {
  if (threads < 0) throw InputError("The number of threads cannot be {}", threads);
  reuse_freed_memory();
  // OpenMP's count follows OMP_NUM_THREADS, and OpenCV's a container's limit.
  static const int default_threads = std::min(omp_get_max_threads(), cv::getNumberOfCPUs());
  Runtime runtime{.device = device_named(device), .threads = threads ? threads : default_threads};
  cv::setNumThreads(runtime.threads);
  runtime.tuned = HERDMASK_TUNED_KERNELS && runtime.device.is_cpu();

  const bool int8 = runtime.tuned && processor().int8;
  const bool bfloat16 = !runtime.tuned || processor().bfloat16;
  if (precision != "auto") {
    runtime.precision = precision_named(precision);
  } else if (int8) {
    runtime.precision = Precision::int8;
  } else if (runtime.device.is_cuda()) {
    runtime.precision = Precision::bfloat16;
  }
  if ((runtime.precision == Precision::int8 && !int8) ||
      (runtime.precision == Precision::bfloat16 && !bfloat16)) {
    throw InputError("This {} has no {} arithmetic: use the precision 'auto'",
                     runtime.device.is_cpu() ? "processor" : "device", precision);
  }
  return runtime;
}

Runtime Runtime::careful() const {
  Runtime runtime = *this;
  if (precision == Precision::int8) {
    runtime.precision = processor().bfloat16 ? Precision::bfloat16 : Precision::float32;
  }
  return runtime;
}

void Runtime::enter() const {
  if (at::get_num_threads() != threads) at::set_num_threads(threads);
}

std::string Runtime::describe() const {
  if (device.is_cuda()) return fmt::format("{} on CUDA", name_of(precision));
  return fmt::format("{} on {}, {} thread{}", name_of(precision), processor().instructions, threads,
                     threads == 1 ? "" : "s");
}

}  // namespace herdmask
