// Preloaded into a program, this gives a LibTorch without CUDA a "cuda" device that computes on the
// processor. Like a GPU, it refuses operands from two devices, and its memory cannot be read
// directly. It says nothing of a real one's kernels, rounding or speed.

#include <algorithm>
#include <cstdint>
#include <ranges>

#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

namespace {

using at::Tensor;

const c10::Device gpu(c10::kCUDA, 0);

/// Turns an address into one that no process has, and back.
void* flipped(const void* address) {
  constexpr std::uintptr_t beyond_reach = std::uintptr_t{1} << 60;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^ beyond_reach);
}

struct Memory final : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    void* block = c10::alloc_cpu(bytes);
    return {flipped(block), block, c10::free_cpu, gpu};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(flipped(to), flipped(from), bytes);
  }
};
Memory memory;

/// LibTorch looks for this name.
struct CUDAHooks final : at::CUDAHooksInterface {
  explicit CUDAHooks(at::CUDAHooksArgs /*unused*/) {}
  void init() const override {}
  [[nodiscard]] bool hasCUDA() const override { return true; }
  [[nodiscard]] bool isBuilt() const override { return true; }
  [[nodiscard]] bool hasPrimaryContext(c10::DeviceIndex /*unused*/) const override { return true; }
};

/// All work is done by the time that a call returns, so there is nothing to wait for.
struct Guard final : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  [[nodiscard]] c10::Device getDevice() const override { return gpu; }
  [[nodiscard]] c10::Device exchangeDevice(c10::Device /*unused*/) const override { return gpu; }
  [[nodiscard]] c10::Stream getStream(c10::Device /*unused*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, gpu);
  }
  [[nodiscard]] c10::Stream exchangeStream(c10::Stream stream) const noexcept override {
    return stream;
  }
  void record(void** /*unused*/, const c10::Stream& /*unused*/, c10::DeviceIndex /*unused*/,
              c10::EventFlag /*unused*/) const override {}
  void block(void* /*unused*/, const c10::Stream& /*unused*/) const override {}
};

Tensor readable(const Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  return at::from_blob(flipped(tensor.const_data_ptr()), tensor.sizes(), tensor.strides(),
                       tensor.scalar_type());
}

Tensor& copy(Tensor& to, const Tensor& from, bool /*non_blocking*/) {
  if (to.numel() > 0) readable(to).copy_(readable(from));
  return to;
}

Tensor copy_from(const Tensor& from, const Tensor& to, bool non_blocking) {
  Tensor target = to;
  return copy(target, from, non_blocking);
}

Tensor resize_and_copy(const Tensor& from, const Tensor& to) {
  if (to.sizes() != from.sizes()) to.set_data(from.to(gpu));
  return copy_from(from, to, false);
}

Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> type,
             std::optional<at::Layout> /*unused*/, std::optional<at::Device> /*unused*/,
             std::optional<bool> /*unused*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(size, &memory, c10::DispatchKeySet(c10::DispatchKey::CUDA),
                                   c10::dtype_or_default(type), format);
}

Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride,
                     std::optional<at::ScalarType> type, std::optional<at::Layout> /*unused*/,
                     std::optional<at::Device> /*unused*/, std::optional<bool> /*unused*/) {
  return at::detail::empty_strided_generic(size, stride, &memory,
                                           c10::DispatchKeySet(c10::DispatchKey::CUDA),
                                           c10::dtype_or_default(type));
}

/// A lone number may stay on the processor.
bool is_left_behind(const c10::IValue& operand) {
  if (operand.isTensorList()) return std::ranges::any_of(operand.toListRef(), is_left_behind);
  return operand.isTensor() && operand.toTensor().is_cpu() && operand.toTensor().dim() > 0;
}

void compute(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const auto operands = torch::jit::last(*stack, operation.schema().arguments().size());
  TORCH_CHECK(std::ranges::none_of(operands, is_left_behind), operation.schema().name(),
              " was given tensors on both the GPU and the processor");
  at::native::cpu_fallback(operation, stack, true);
}

/// Without instructions for them, bfloat16 products are tens of times slower than float32 ones.
void multiply(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  bool widened = false;
  for (auto& operand :
       *stack | std::views::reverse | std::views::take(operation.schema().arguments().size())) {
    if (!operand.isTensor() || !operand.toTensor().defined()) continue;
    if (operand.toTensor().scalar_type() != at::kBFloat16) continue;
    operand = operand.toTensor().to(at::kFloat);
    widened = true;
  }
  compute(operation, stack);
  if (!widened) return;
  for (auto& result :
       *stack | std::views::reverse | std::views::take(operation.schema().returns().size())) {
    if (result.isTensor() && result.toTensor().defined())
      result = result.toTensor().to(at::kBFloat16);
  }
}

}  // namespace

namespace at {
REGISTER_CUDA_HOOKS(CUDAHooks);  // NOLINT
}
C10_REGISTER_GUARD_IMPL(CUDA, Guard)  // NOLINT

TORCH_LIBRARY_IMPL(_, CUDA, library) {  // NOLINT
  c10::SetAllocator(c10::kCUDA, &memory);
  library.fallback(torch::CppFunction::makeFromBoxedFunction<compute>());
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {  // NOLINT
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("copy_", copy);
  library.impl("_copy_from", copy_from);
  library.impl("_copy_from_and_resize", resize_and_copy);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("unfold", at::native::unfold);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  // The norm and the convolutions would otherwise choose among CUDA's own kernels.
  library.impl("native_layer_norm", torch::CppFunction::makeFromBoxedFunction<compute>());
  for (const char* name : {"convolution", "convolution_backward", "addmm", "bmm", "mm"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<multiply>());
  }
}
